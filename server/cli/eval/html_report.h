#ifndef SPARSECORE_SERVER_CLI_EVAL_HTML_REPORT_H_
#define SPARSECORE_SERVER_CLI_EVAL_HTML_REPORT_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "server/cli/eval/file_evaluation.h"

namespace sparsecore {

// One page that needs nothing else and runs no script.
std::string HtmlReport(absl::string_view file, uint32_t version, const FileEvaluation& evaluation);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_EVAL_HTML_REPORT_H_
