#include "engine/base/status.h"
#include "engine/events/event_parser.h"
#include "server/cli/commands/commands.h"
#include "server/cli/common_flags.h"
#include "server/cli/output/console.h"
#include "server/cli/output/json_output.h"
#include "server/text/text.h"

namespace sparsecore {
namespace {

struct ParseFlags {
  InputFile input;
  ParserSettings settings;
};

absl::Status RunParse(const ParseFlags& flags) {
  SC_ASSIGN_OR_RETURN(const auto reader,
                      RecordReader::Open(flags.input.path, flags.settings, flags.input.format));
  const bool terminal = !WantsJson(false);
  EventParser parser;
  Event event;
  PrintBuffer out;
  for (Row row;;) {
    if (reader->MayBlock()) SC_RETURN_IF_ERROR(out.Flush());
    const absl::StatusOr<bool> found = reader->Next(row);
    if (!found.ok() || !*found) {
      SC_RETURN_IF_ERROR(out.Flush());
      return found.status();
    }
    if (row.status.ok()) row.status = parser.Parse(row.record, flags.settings, event);
    const std::string json =
        row.status.ok() ? EventJson(event) : ErrorJson(row.line, row.status.message());
    // JSON leaves some control characters as they are.
    SC_RETURN_IF_ERROR(out.AddLine(terminal ? Printable(json) : json));
  }
}

}  // namespace

void AddParseCommand(Command program) {
  Command command = program.Add("parse", "Show how events are read, as one JSON line each",
                                "sparsecore parse export.csv --time-field Timestamp | head");
  ParseFlags& flags = command.Runs(RunParse);
  AddInputFileFlags(command, flags.input);
  AddParserFlags(command, flags.settings);
}

}  // namespace sparsecore
