#ifndef SPARSECORE_ENGINE_EVENTS_FILES_REGIONAL_NUMBER_H_
#define SPARSECORE_ENGINE_EVENTS_FILES_REGIONAL_NUMBER_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace sparsecore {

enum class DecimalMark : uint8_t { kUnknown, kPoint, kComma };

// The decimal mark that a cell proves its table to use. 1,5 proves one, and 1,500 does not.
DecimalMark DecimalMarkOf(absl::string_view cell);

// A number such as 1,5 or 1.234,5 or 1,234.5 in plain digits with a point, held in `scratch`; any
// other cell as it is. `table_mark` settles 1,500 and 1.500, which stay as they are if it is
// unknown.
absl::string_view PlainNumber(absl::string_view cell, DecimalMark table_mark, std::string& scratch);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_FILES_REGIONAL_NUMBER_H_
