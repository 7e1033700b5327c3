#ifndef SPARSECORE_ENGINE_EVENTS_FILES_UNREADABLE_FILES_H_
#define SPARSECORE_ENGINE_EVENTS_FILES_UNREADABLE_FILES_H_

#include <span>
#include <string>

#include "absl/status/status.h"

namespace sparsecore {

// These look at a file's first lines for forms that would otherwise be scored as lines of nonsense.
// An error says how to save the file instead, and does not name it.

// UTF-16, workbooks, and archives other than gzip.
absl::Status RefuseBinaryFile(std::span<const std::string> lines);

// A JSON array, or JSON that is spread over lines.
absl::Status RefuseJsonDocument(std::span<const std::string> lines);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_FILES_UNREADABLE_FILES_H_
