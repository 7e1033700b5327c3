#include "server/cli/output/alert_output.h"

#include "absl/strings/str_cat.h"
#include "server/cli/output/json.h"
#include "server/cli/output/table.h"
#include "server/cli/output/words.h"
#include "server/feedback/feedback_page.h"
#include "server/text/text.h"

namespace sparsecore {
namespace {

Json AsJson(const google::protobuf::RepeatedPtrField<v1::ShadowReport::Disagreement>& examples) {
  Json json = Json::array();
  for (const v1::ShadowReport::Disagreement& example : examples) {
    json.push_back({{"id", example.id()},
                    {"time", TimeJson(example.time())},
                    {"text", example.text()},
                    {"live_score", AsScoreJson(example.live_score())},
                    {"live_version", example.live_version()},
                    {"shadow_score", AsScoreJson(example.shadow_score())},
                    {"shadow_version", example.shadow_version()}});
  }
  return json;
}

std::string DisagreementsText(
    absl::string_view title,
    const google::protobuf::RepeatedPtrField<v1::ShadowReport::Disagreement>& examples) {
  if (examples.empty()) return "";
  TableRows rows = {{"id", "live", "shadow", "event"}};
  for (const v1::ShadowReport::Disagreement& example : examples) {
    rows.push_back({example.id(),
                    absl::StrCat(Ratio(example.live_score()), " (v", example.live_version(), ")"),
                    Ratio(example.shadow_score()), example.text()});
  }
  return absl::StrCat("\n", title, ", latest first:\n", FormatTable("<<><", rows));
}

}  // namespace

std::string ToJson(const v1::ListAlertsResponse& response) {
  Json json = Json::array();
  for (const v1::ListAlertsResponse::Alert& alert : response.alerts()) {
    json.push_back({{"id", alert.id()},
                    {"time", TimeJson(alert.time())},
                    {"score", AsScoreJson(alert.score())},
                    {"novelty", AsScoreJson(alert.result().novelty())},
                    {"model_version", alert.model_version()},
                    {"fields", FieldsJson(RecordOf(alert.fields()))}});
    json.back().update(ExplanationJson(alert.result()));
  }
  return Dump(json);
}

std::string ToText(const v1::ListAlertsResponse& response) {
  if (response.alerts().empty()) return "No alerts.\n";
  TableRows rows = {{"id", "scored", "score", "version", "why, and the event"}};
  for (const v1::ListAlertsResponse::Alert& alert : response.alerts()) {
    rows.push_back({alert.id(), When(alert.time()), Ratio(alert.score()),
                    absl::StrCat(alert.model_version()), ExplanationText(alert.result())});
    rows.push_back({"", "", "", "", Excerpt(RecordOf(alert.fields()))});
  }
  return FormatTable("<<>><", rows);
}

std::string ToJson(const v1::ShadowReport& report) {
  return Dump({{"running", report.running()},
               {"version", NumberOrNull(report.version())},
               {"sample", report.sample()},
               {"started", report.has_started() ? Json(TimeJson(report.started())) : Json()},
               {"compared", report.compared()},
               {"both_alert", report.both_alert()},
               {"both_quiet", report.both_quiet()},
               {"only_live_alerts", report.only_live_alerts()},
               {"only_shadow_alerts", report.only_shadow_alerts()},
               {"skipped", report.skipped()},
               {"failed", report.failed()},
               {"only_live_examples", AsJson(report.only_live_examples())},
               {"only_shadow_examples", AsJson(report.only_shadow_examples())}});
}

std::string ToText(const v1::ShadowReport& report) {
  if (report.version() == 0) return "No trial yet; `sparsecore shadow start VERSION` begins one.\n";
  const auto count = [](uint64_t events) { return WithCommas(static_cast<int64_t>(events)); };
  const TableRows counts = {{"both alert", count(report.both_alert())},
                            {"both quiet", count(report.both_quiet())},
                            {"only the live version alerts", count(report.only_live_alerts())},
                            {"only the shadow alerts", count(report.only_shadow_alerts())},
                            {"skipped", count(report.skipped())},
                            {"failed", count(report.failed())}};
  return absl::StrCat("Version ", report.version(), report.running() ? " is" : " was",
                      " shadowing ", 100 * report.sample(), "% of events, from ",
                      When(report.started()), ".\n", FormatTable("<>", counts),
                      DisagreementsText("Only the live version", report.only_live_examples()),
                      DisagreementsText("Only the shadow", report.only_shadow_examples()));
}

}  // namespace sparsecore
