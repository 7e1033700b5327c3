#include "server/alerts/ecs.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/alerts/explanation.h"
#include "server/base/text.h"
#include "server/base/time.h"

namespace sparsecore {
namespace {

// Takes a quarter off the longest, between characters. False if all are empty.
bool ShortenLongest(const std::vector<std::string*>& texts) {
  const auto longest = std::ranges::max_element(texts, {}, [](auto* text) { return text->size(); });
  if (longest == texts.end() || (*longest)->empty()) return false;
  std::string& text = **longest;
  size_t size = text.size() * 3 / 4;
  while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xc0) == 0x80) --size;
  text.resize(size);
  return true;
}

// False if there were none.
bool DropRelated(v1::Parties& parties) {
  const bool any = parties.users_size() + parties.hosts_size() > 0;
  parties.clear_users();
  parties.clear_hosts();
  return any;
}

// A field that the event lacks is left out, as ECS asks.
void AddParties(const v1::Parties& parties, Json& document) {
  const auto put = [&](const char* set, const char* field, const auto& value) {
    if (value != std::decay_t<decltype(value)>()) document[set][field] = value;
  };
  const auto list = [](const auto& texts) {
    return std::vector<std::string>(texts.begin(), texts.end());
  };
  put("source", "ip", parties.source_ip());
  put("source", "port", parties.source_port());
  put("destination", "ip", parties.destination_ip());
  put("destination", "port", parties.destination_port());
  put("user", "name", parties.user());
  put("host", "name", parties.host());
  put("related", "ip", list(parties.addresses()));
  put("related", "user", list(parties.users()));
  put("related", "hosts", list(parties.hosts()));
}

bool ShortenFinding(v1::Finding& finding) {
  std::vector<std::string*> reasons;
  for (v1::ScoreResult::Reason& reason : *finding.mutable_result()->mutable_reasons()) {
    reasons.insert(reasons.end(),
                   {reason.mutable_text(), reason.mutable_field(), reason.mutable_detail()});
  }
  return ShortenLongest({finding.mutable_original()}) || ShortenLongest(reasons) ||
         DropRelated(*finding.mutable_parties()) ||
         ShortenLongest({finding.mutable_parties()->mutable_user(),
                         finding.mutable_parties()->mutable_host(), finding.mutable_source(),
                         finding.mutable_kind(), finding.mutable_result()->mutable_attack()});
}

}  // namespace

bool IsNotice(const v1::Finding& finding) {
  return finding.result().has_rarity() && !finding.result().has_score();
}

std::string Headline(const v1::Finding& finding) {
  const std::string events =
      IsNotice(finding)
          ? ""
          : absl::StrCat(", ", finding.count(), finding.count() == 1 ? " event" : " events");
  return Printable(absl::StrCat(finding.kind(), finding.source().empty() ? "" : " from ",
                                finding.source(), events));
}

std::string EcsJson(const v1::Finding& finding) {
  const v1::ScoreResult& result = finding.result();
  Json observer = {{"product", "SparseCore"}, {"type", "ids"}};
  if (!finding.replica().empty()) observer["hostname"] = finding.replica();
  Json document = {
      {"@timestamp", TimeText(finding.start())},
      {"ecs", {{"version", "8.11.0"}}},
      {"message", Headline(finding)},
      {"event",
       {{"kind", "alert"},
        {"category", Json::array({"intrusion_detection"})},
        {"type", Json::array({"info"})},
        {"dataset", "sparsecore.findings"},
        {"id", finding.id()},
        {"sequence", finding.sequence()},
        {"start", TimeText(finding.start())},
        {"end", TimeText(finding.end())},
        {"original", finding.original()},
        {"reason", ExplanationText(result)},
        {"risk_score", AsScoreJson(finding.risk())},
        {"risk_score_norm", std::round(finding.risk() * 1e4) / 100}}},
      {"rule", {{"name", finding.kind()}, {"version", absl::StrCat(result.model_version())}}},
      {"observer", observer},
      {"sparsecore",
       {{"source", finding.source().empty() ? Json() : Json(finding.source())},
        {"count", finding.count()},
        {"repeat", finding.repeat()},
        {"detector", result.detector().empty() ? Json() : Json(result.detector())},
        {"event_id", result.id()},
        {"event_time", finding.has_event_time() ? Json(TimeText(finding.event_time())) : Json()},
        {"score", AsScoreJson(result.score())},
        {"novelty", AsScoreJson(result.novelty())},
        {"unknown_kind", result.unknown_kind()},
        {"truncated", result.truncated()},
        {"reasons", ExplanationJson(result)["reasons"]}}}};
  if (!result.detector().empty()) document["rule"]["description"] = result.detector();
  AddParties(finding.parties(), document);
  return Dump(document);
}

std::string EcsSyslog(const v1::Finding& finding) {
  constexpr int kLocal0Warning = 16 * 8 + 4;
  constexpr size_t kMaxBytes = 8000;  // A little under 8 KiB, to leave room for framing.
  std::array<char, 256> host = {'-'};
  gethostname(host.data(), host.size() - 1);
  const std::string header = absl::StrCat("<", kLocal0Warning, ">1 ", TimeText(finding.start()),
                                          " ", host.data(), " sparsecore - finding - ");
  std::string json = EcsJson(finding);
  for (v1::Finding shorter = finding;
       header.size() + json.size() > kMaxBytes && ShortenFinding(shorter);) {
    json = EcsJson(shorter);
  }
  return header + json;
}

}  // namespace sparsecore
