#include "server/cli/output/findings_output.h"

#include "absl/strings/str_cat.h"
#include "server/cli/output/console.h"
#include "server/cli/output/table.h"
#include "server/cli/output/words.h"
#include "server/findings/ecs.h"
#include "server/findings/mutes.h"
#include "server/text/explanation.h"
#include "server/text/text.h"
#include "server/text/timestamps.h"

namespace sparsecore {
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
