#include "cli/output/triage_output.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/output/format.h"
#include "server/alerts/ecs.h"
#include "server/alerts/explanation.h"
#include "server/base/text.h"
#include "server/base/time.h"

namespace sparsecore {

namespace {

using ShownEvents = google::protobuf::RepeatedPtrField<v1::ShownEvent>;

Json FindingJson(const v1::Finding& finding, const v1::AnalystVerdict& verdict) {
  return {{"finding", Json::parse(EcsJson(finding))}, {"verdict", VerdictJson(verdict)}};
}

Json ShownJson(const ShownEvents& events) {
  Json json = Json::array();
  for (const v1::ShownEvent& event : events) {
    json.push_back({{"id", event.id()},
                    {"time", TimeText(event.time())},
                    {"alert", event.alert()},
                    {"text", event.text()}});
  }
  return json;
}

std::string ShownText(absl::string_view title, const ShownEvents& events,
                      const v1::Finding& finding) {
  if (events.empty()) return absl::StrCat("\n", title, " are no longer kept.\n");
  TableRows rows;
  for (const v1::ShownEvent& event : events) {
    const bool is_chief = event.id() == finding.result().id();
    rows.push_back({is_chief        ? ">"
                    : event.alert() ? "!"
                                    : "",
                    TimeText(event.time()), event.text()});
  }
  return absl::StrCat("\n", title, ":\n", FormatTable("<<<", rows));
}

std::string GaugeText(const v1::Gauge& gauge) {
  if (gauge.kind() == v1::Gauge::MEASUREMENT) {
    return absl::StrFormat("%s is %.6g, usually from %.4g to %.4g", gauge.field(), gauge.value(),
                           gauge.usual_low(), gauge.usual_high());
  }
  return absl::StrFormat("%s in %d seconds: %.0f, usually at most %.0f",
                         InWords(v1::Gauge::Kind_Name(gauge.kind())), gauge.seconds(),
                         gauge.value(), gauge.usual_high());
}

}  // namespace

Json VerdictJson(const v1::AnalystVerdict& verdict) {
  if (verdict.state() == v1::AnalystVerdict::STATE_UNSPECIFIED) return {};
  const auto given = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"state", InWords(v1::AnalystVerdict::State_Name(verdict.state()))},
          {"label", given(verdict.label())},
          {"author", given(verdict.author())},
          {"time", verdict.has_time() ? Json(TimeText(verdict.time())) : Json()}};
}

std::string VerdictText(const v1::AnalystVerdict& verdict) {
  return absl::StrCat(
      InWords(v1::AnalystVerdict::State_Name(verdict.state())),
      verdict.state() == v1::AnalystVerdict::ATTACK ? " (" + verdict.label() + ")" : "",
      verdict.author().empty() ? "" : " by " + verdict.author());
}

std::string ToJson(const v1::ListFindingsResponse& response) {
  Json findings = Json::array();
  for (const auto& entry : response.entries()) {
    findings.push_back(FindingJson(entry.finding(), entry.verdict()));
  }
  return Dump({{"findings", findings},
               {"total", response.total()},
               {"next", response.next().empty() ? Json() : Json(response.next())}});
}

std::string ToText(const v1::ListFindingsResponse& response) {
  if (response.entries().empty()) return "No findings.\n";
  TableRows rows = {{"id", "scored", "risk", "verdict", "what"}};
  for (const auto& entry : response.entries()) {
    const v1::Finding& finding = entry.finding();
    rows.push_back({finding.id(), When(finding.start()), absl::StrFormat("%.2f", finding.risk()),
                    VerdictText(entry.verdict()), Headline(finding)});
  }
  std::string text = FormatTable("<<><<", rows);
  if (response.next().empty()) return text;
  return absl::StrCat(text, WithCommas(static_cast<int64_t>(response.total())),
                      " match. For the next page, add --page ", Printable(response.next()), "\n");
}

std::string ToJson(const v1::GetFindingResponse& response) {
  Json json = FindingJson(response.finding(), response.verdict());
  json["feedback_ids"] =
      std::vector(response.feedback_ids().begin(), response.feedback_ids().end());
  json["alerts"] = ShownJson(response.events().alerts());
  json["context"] = ShownJson(response.events().context());
  return Dump(json);
}

std::string ToText(const v1::GetFindingResponse& response) {
  const v1::Finding& finding = response.finding();
  TableRows facts = {{"scored", TimeText(finding.start())},
                     {"risk", absl::StrFormat("%.2f", finding.risk())},
                     {"why", ExplanationText(finding.result())},
                     {"detector", finding.result().detector()},
                     {"verdict", VerdictText(response.verdict())}};
  if (finding.has_gauge()) facts.push_back({"compare", GaugeText(finding.gauge())});
  if (!IsNotice(finding)) facts.push_back({"event", finding.original()});
  std::string text = absl::StrCat(Headline(finding), "\n", FormatTable("<<", facts));
  if (IsNotice(finding)) return text;
  if (!response.has_events()) return text + "\nIts events are on a replica that does not answer.\n";
  text += ShownText("The source's events around it", response.events().context(), finding);
  if (finding.count() > 1) text += ShownText("Its alerts", response.events().alerts(), finding);
  return text;
}

}  // namespace sparsecore
