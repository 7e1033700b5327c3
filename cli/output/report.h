#ifndef SPARSECORE_CLI_OUTPUT_REPORT_H_
#define SPARSECORE_CLI_OUTPUT_REPORT_H_

#include "absl/status/status.h"
#include "cli/output/alert_output.h"
#include "cli/output/backup_output.h"
#include "cli/output/console.h"
#include "cli/output/detection_output.h"
#include "cli/output/learning_output.h"
#include "cli/output/model_output.h"
#include "cli/output/triage_output.h"

namespace sparsecore {

// Prints a command's result in the form that suits where it is going. ToJson() gives one
// line, whose keys are a promise that docs/cli.md lists. ToText() gives whole lines for people,
// with users' text escaped, and may change.
template <typename Message>
absl::Status Report(const Message& message, bool json_flag) {
  return Print(WantsJson(json_flag) ? ToJson(message) + "\n" : ToText(message));
}

}  // namespace sparsecore

#endif  // SPARSECORE_CLI_OUTPUT_REPORT_H_
