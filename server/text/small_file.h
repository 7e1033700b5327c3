#ifndef SPARSECORE_SERVER_TEXT_SMALL_FILE_H_
#define SPARSECORE_SERVER_TEXT_SMALL_FILE_H_

#include <string>

#include "absl/status/statusor.h"

namespace sparsecore {

// All of a file of settings, keys or tokens, without a byte-order mark. It may be up to 1 MiB. An
// error names the file, and never quotes it.
absl::StatusOr<std::string> ReadSmallFile(const std::string& path);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_TEXT_SMALL_FILE_H_
