#ifndef SPARSECORE_SERVER_JOURNAL_EVENT_ID_H_
#define SPARSECORE_SERVER_JOURNAL_EVENT_ID_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace sparsecore {

// Names one scoring of one event, such as "19b5756e7a1-3f9a0c17b2d4-1a2b". Servers need no
// agreement to keep theirs apart. To users the text is opaque.
struct EventId {
  static constexpr uint64_t kRunMask = (uint64_t{1} << 48) - 1;

  uint64_t millis = 0;    // Since the Unix epoch.
  uint64_t run = 0;       // Drawn at random by each process.
  uint64_t sequence = 0;  // Within the run.

  // Ignores letter case and the space around it.
  static absl::StatusOr<EventId> Parse(absl::string_view text);
  // Sorts before every id of that time or later.
  static EventId FirstAt(absl::Time time);

  std::string ToString() const;
  absl::Time time() const { return absl::FromUnixMillis(static_cast<int64_t>(millis)); }

  bool operator==(const EventId&) const = default;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_JOURNAL_EVENT_ID_H_
