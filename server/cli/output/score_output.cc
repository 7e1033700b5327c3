#include "server/cli/output/score_output.h"

#include "absl/strings/str_format.h"
#include "fmt/compile.h"
#include "server/cli/output/json.h"
#include "server/text/text.h"

namespace sparsecore {

std::string ScoreJson(int64_t line, const v1::ScoreResult& result) {
  if (!result.has_score()) return ErrorJson(line, result.error());
  // Most events have only numbers, and building a Json would cost as much as parsing the event.
  std::string json = fmt::format(
      FMT_COMPILE(R"({{"line":{},"score":{},"novelty":{},"alert":{},"model_version":{})"), line,
      result.score(), result.novelty(), result.alert(), result.model_version());
  if (result.truncated()) json += R"(,"truncated":true)";
  if (result.unknown_kind()) json += R"(,"unknown_kind":true)";
  if (result.has_learning_progress()) {
    json += fmt::format(R"(,"learning":true,"learning_progress":{})", result.learning_progress());
  }
  if (!result.id().empty()) json += R"(,"id":)" + Dump(result.id());
  if (!result.alert() && result.reasons().empty()) return json += '}';
  return json + ',' + Dump(ExplanationJson(result)).substr(1);
}

std::string ScoreHeading() { return "    line   score  novelty         event"; }

std::string ScoreText(int64_t line, const Record& record, const v1::ScoreResult& result) {
  if (!result.has_score()) {
    return absl::StrFormat("%8d                   error  %s", line, Printable(result.error()));
  }
  std::string text =
      absl::StrFormat("%8d  %.4f  %.5f  %-5s  %s%s", line, result.score(), result.novelty(),
                      result.alert() ? "ALERT" : "",
                      result.id().empty() ? "" : Printable(result.id()) + "  ", Excerpt(record));
  if (result.reasons().empty()) return text;
  return absl::StrFormat("%s\n%34s%s", text, "", ExplanationText(result));
}

}  // namespace sparsecore
