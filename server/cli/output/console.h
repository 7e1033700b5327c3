#ifndef SPARSECORE_SERVER_CLI_OUTPUT_CONSOLE_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_CONSOLE_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/events/event_format.h"
#include "engine/events/parser_settings.h"
#include "engine/events/record.h"

namespace sparsecore {

// Results go to standard output, and everything else to standard error.

// Writes to standard output, unbuffered.
absl::Status Print(absl::string_view text);

// What Print() returns once the reader has gone, as `head` does. It ends a command quietly.
absl::Status OutputClosed();

// For a file that a command was given, after a failure that has set errno. `verb` is such as
// "read".
absl::Status FileError(absl::string_view verb, const std::string& path);

// For output that is made a line at a time.
class PrintBuffer {
 public:
  // Prints when enough has gathered.
  absl::Status AddLine(absl::string_view line);
  absl::Status Flush();

 private:
  std::string text_;
};

// Writes one line to standard error, escaped.
void Note(absl::string_view line);

// What became of the rows of a file of labelled events. Each is silent about none.
void NoteUnlabelled(int64_t events);
void NoteSkippedRows(int64_t rows, std::span<const std::string> first_errors);

// Such as "formats: 900 cef, 100 text". Silent if there were no events.
void NoteFormats(const FormatCounts& counts);

// Warns if the record's time, read as seconds, may be a spreadsheet's count of days.
void NoteIfTimeIsInDays(const Record& record, const ParserSettings& settings);

// A terminal gets tables unless `json_flag` is set. A pipe or a file gets JSON.
bool WantsJson(bool json_flag);

// Such as "1,234,567".
std::string WithCommas(int64_t number);

// Such as "12.3%", of 0.123.
std::string PerCent(double share);

// Such as "1 event" or "1,200 events".
std::string Counted(int64_t number, absl::string_view noun);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_CONSOLE_H_
