#ifndef SPARSECORE_SERVER_CLI_OUTPUT_BACKEND_NOTES_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_BACKEND_NOTES_H_

#include "absl/strings/string_view.h"

namespace sparsecore {

class Backend;

// For a command that scores in its own process. Unless `chosen`, its --backend, is the CPU, says
// what it runs on, and from then on warns of any card that fails.
void NoteBackend(absl::string_view chosen, const Backend& backend);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_BACKEND_NOTES_H_
