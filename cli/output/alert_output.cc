#include "cli/output/alert_output.h"

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "cli/output/console.h"
#include "cli/output/format.h"
#include "cli/output/json.h"
#include "cli/output/triage_output.h"
#include "server/alerts/ecs.h"
#include "server/alerts/explanation.h"
#include "server/alerts/mutes.h"
#include "server/base/text.h"
#include "server/base/time.h"
#include "server/base/wire_event.h"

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
    json.push_back(
        {{"id", alert.id()},
         {"time", TimeJson(alert.time())},
         {"source", alert.source().empty() ? Json() : Json(alert.source())},
         {"event_time", alert.has_event_time() ? Json(TimeText(alert.event_time())) : Json()},
         {"replay", alert.replay()},
         {"verdict", VerdictJson(alert.verdict())},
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
                    absl::StrCat(alert.model_version()),
                    (alert.replay() ? "(replay) " : "") + ExplanationText(alert.result())});
    rows.push_back({"", "", "", "", Excerpt(RecordOf(alert.fields()))});
    if (alert.verdict().has_time()) {
      rows.push_back({"", "", "", "", "verdict: " + VerdictText(alert.verdict())});
    }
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

namespace {

Json MuteJson(const v1::Mute& mute) {
  const auto given = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"id", mute.id()},
          {"source", given(mute.match().source())},
          {"kind", given(mute.match().kind())},
          {"field", given(mute.match().field())},
          {"value", given(mute.match().value())},
          {"reason", mute.reason()},
          {"author", mute.author()},
          {"created", TimeText(mute.created())},
          {"expires", TimeText(mute.expires())},
          {"muted", mute.muted()}};
}

}  // namespace

std::string ToJson(const v1::WatchFindingsResponse& response) { return response.ecs(); }

std::string ToText(const v1::WatchFindingsResponse& response) {
  const v1::Finding& finding = response.finding();
  Record original;
  original.Add(kRawLineField, finding.original());
  return absl::StrCat(TimeText(finding.start()), "  ", Printable(finding.id()), "  ",
                      Headline(finding), "\n    ", ExplanationText(finding.result()), "\n    ",
                      Excerpt(original), "\n");
}

std::string ToJson(const v1::Mute& mute) { return Dump(MuteJson(mute)); }

std::string ToText(const v1::Mute& mute) {
  v1::ListMutesResponse one;
  *one.add_mutes() = mute;
  return ToText(one);
}

std::string ToJson(const v1::ListMutesResponse& response) {
  Json mutes = Json::array();
  for (const v1::Mute& mute : response.mutes()) mutes.push_back(MuteJson(mute));
  return Dump(mutes);
}

std::string ToText(const v1::ListMutesResponse& response) {
  if (response.mutes().empty()) return "No mutes.\n";
  TableRows rows = {{"mute", "of", "until", "muted", "by", "reason"}};
  for (const v1::Mute& mute : response.mutes()) {
    rows.push_back({absl::StrCat(mute.id()), MatchText(mute.match()), TimeText(mute.expires()),
                    WithCommas(static_cast<int64_t>(mute.muted())), mute.author(), mute.reason()});
  }
  return FormatTable("><<><<", rows);
}

}  // namespace sparsecore
