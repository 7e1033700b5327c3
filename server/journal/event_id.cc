#include "server/journal/event_id.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace sparsecore {

absl::StatusOr<EventId> EventId::Parse(absl::string_view text) {
  constexpr size_t kMaxBytes = 64;
  text = absl::StripAsciiWhitespace(text).substr(0, kMaxBytes);
  const std::vector<absl::string_view> parts = absl::StrSplit(text, '-');
  EventId id;
  if (parts.size() == 3 && absl::SimpleHexAtoi(parts[0], &id.millis) &&
      absl::SimpleHexAtoi(parts[1], &id.run) && absl::SimpleHexAtoi(parts[2], &id.sequence) &&
      absl::EqualsIgnoreCase(id.ToString(), text)) {
    return id;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("'", text,
                   "' is not an event id; copy one from a result's `id`, from `sparsecore score "
                   "--ids` or from `sparsecore alerts`"));
}

EventId EventId::FirstAt(absl::Time time) {
  return {.millis = static_cast<uint64_t>(std::max<int64_t>(absl::ToUnixMillis(time), 0))};
}

std::string EventId::ToString() const {
  return absl::StrCat(absl::Hex(millis), "-", absl::Hex(run, absl::kZeroPad12), "-",
                      absl::Hex(sequence));
}

}  // namespace sparsecore
