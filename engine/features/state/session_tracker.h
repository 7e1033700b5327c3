#ifndef SPARSECORE_ENGINE_FEATURES_STATE_SESSION_TRACKER_H_
#define SPARSECORE_ENGINE_FEATURES_STATE_SESSION_TRACKER_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"
#include "engine/features/signals.h"
#include "engine/features/state/sharded.h"
#include "engine/features/state/state_table.h"
#include "engine/features/state/stream_tracker.h"
#include "engine/features/tokenised_event.h"

namespace sparsecore {

// A source or a session id, as it was last heard. Stored as it lies in memory.
struct Session {
  static constexpr size_t kMaxSteps = 16;
  static constexpr uint32_t kMaxEvents = 128;  // With more, it is no session.

  absl::string_view name() const {
    return {name_bytes.data(), std::min<size_t>(name_size, name_bytes.size())};
  }
  // Empty if there were too many events or activities.
  std::span<const SessionStep> steps() const {
    return std::span(step_slots)
        .first(events > kMaxEvents ? 0 : std::min<size_t>(step_count, kMaxSteps));
  }

  void StopJudging() { events = kMaxEvents + 1; }

  uint64_t key = 0;  // As in Signals::Header.
  int64_t latest_micros = Signals::kNoTime;
  double began_at = 0;  // On the stream's clock, as is the next.
  double heard_at = 0;
  float gap = 0;  // The seconds before its latest event.
  uint32_t events = 0;
  uint8_t step_count = 0;
  uint8_t name_size = 0;
  uint8_t is_live = 0;        // It is in scope 0.
  uint8_t is_dealt_with = 0;  // Nothing more is to be said of it until it is heard again.
  uint32_t feed = 0;
  std::array<char, 88> name_bytes{};
  std::array<SessionStep, kMaxSteps> step_slots{};
};

// Remembers what each session has done, and when each session and source was last heard.
//
// Idle time is measured on the stream's own clock. A source that was heard at some moment, and
// whose next event is a minute later by its own clock, proves that a minute has passed. So devices
// need not agree on the time, and one wrong clock can't make the others look silent.
// Thread-safe.
class SessionTracker {
 public:
  explicit SessionTracker(size_t max_bytes) : table_(max_bytes) {}

  // Fills the steps and the header's session. The header's time and source are set. Returns the
  // seconds by which it has moved the `stream`'s clock on.
  double Advance(const Event& event, const TokenisedEvent& tokenised, uint64_t scope,
                 Stream& stream, Signals& signals);

  template <typename Visit>
  void ForEachTable(const Visit& visit) {
    table_.ForEach(visit);
  }

 private:
  Sharded<StateTable<Session>> table_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_STATE_SESSION_TRACKER_H_
