#include "server/cli/output/console.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "engine/events/values/text.h"
#include "fmt/format.h"
#include "server/text/text.h"

namespace sparsecore {

absl::Status Print(absl::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  if (errno == EPIPE) return OutputClosed();
  return absl::DataLossError(
      absl::StrCat("can't write to standard output: ", std::generic_category().message(errno),
                   "; the output is incomplete"));
}

absl::Status OutputClosed() { return absl::CancelledError("standard output was closed"); }

absl::Status FileError(absl::string_view verb, const std::string& path) {
  return absl::FailedPreconditionError(absl::StrCat("can't ", verb, " ", path, ": ",
                                                    std::generic_category().message(errno),
                                                    "; check the path, or give another"));
}

absl::Status PrintBuffer::AddLine(absl::string_view line) {
  constexpr size_t kFlushBytes = size_t{64} << 10;
  absl::StrAppend(&text_, line, "\n");
  return text_.size() < kFlushBytes ? absl::OkStatus() : Flush();
}

absl::Status PrintBuffer::Flush() {
  absl::Status status = Print(text_);
  text_.clear();
  return status;
}

void Note(absl::string_view line) { std::fprintf(stderr, "%s\n", Printable(line).c_str()); }

void NoteUnlabelled(int64_t events) {
  if (events == 0) return;
  Note(absl::StrCat("used ", Counted(events, "unlabelled event"), " as history only"));
}

void NoteSkippedRows(int64_t rows, std::span<const std::string> first_errors) {
  if (rows == 0) return;
  Note(absl::StrCat("warning: skipped ", Counted(rows, "row"), " that could not be read:"));
  for (const std::string& error : first_errors) Note("  " + error);
}

void NoteFormats(const FormatCounts& counts) {
  std::string text;
  for (size_t format = 0; format < formats::kAll.size(); ++format) {
    if (counts[format] == 0) continue;
    absl::StrAppend(&text, text.empty() ? "formats: " : ", ", WithCommas(counts[format]), " ",
                    formats::kAll[format]);
  }
  if (!text.empty()) Note(text);
}

void NoteIfTimeIsInDays(const Record& record, const ParserSettings& settings) {
  constexpr double kDay2000 = 36'526;
  constexpr double kDay2050 = 54'789;
  const absl::string_view time = FindValue(record, Trim(settings.time_field)).value_or("");
  if (double day = 0; !absl::SimpleAtod(time, &day) || !(day >= kDay2000 && day < kDay2050)) return;
  Note(absl::StrCat("warning: the time ", QuoteForError(time),
                    " is read as seconds; if it is a spreadsheet's day number, format the column "
                    "as a date and time, and export it again"));
}

bool WantsJson(bool json_flag) { return json_flag || isatty(STDOUT_FILENO) == 0; }

std::string WithCommas(int64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string PerCent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string Counted(int64_t number, absl::string_view noun) {
  return absl::StrCat(WithCommas(number), " ", noun, number == 1 ? "" : "s");
}

}  // namespace sparsecore
