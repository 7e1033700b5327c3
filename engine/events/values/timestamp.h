#ifndef SPARSECORE_ENGINE_EVENTS_VALUES_TIMESTAMP_H_
#define SPARSECORE_ENGINE_EVENTS_VALUES_TIMESTAMP_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/events/parser_settings.h"

namespace sparsecore {

// Microseconds since the Unix epoch, from an epoch number or a written date and time. No floating
// point is involved, so the gap between two times is exact. `text` is trimmed. An error names the
// value and the flag that would help.
absl::StatusOr<int64_t> ParseTimestamp(absl::string_view text, DateOrder order);

// The same, for a time that may well be unreadable.
std::optional<int64_t> TryTimestamp(absl::string_view text, DateOrder order);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_VALUES_TIMESTAMP_H_
