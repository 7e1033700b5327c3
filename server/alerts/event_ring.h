#ifndef SPARSECORE_SERVER_ALERTS_EVENT_RING_H_
#define SPARSECORE_SERVER_ALERTS_EVENT_RING_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "engine/base/mutex.h"
#include "server/alerts/scored_event.h"

namespace sparsecore {

// Numbers events, and holds the latest of them in a fixed amount of memory. New ones overwrite the
// oldest, so adding allocates nothing. A source that sends so seldom that it has few events left
// has its last ones set aside instead, in up to a quarter as much memory again. Thread-safe.
class EventRing {
 public:
  static constexpr size_t kMostBefore = 12;

  EventRing(size_t bytes, uint64_t run, uint64_t first_sequence = 0);

  // Sets the id of each event.
  void Add(ScoredBatch& batch, absl::Time now);

  std::optional<ScoredEvent> Find(const EventId& id) const;
  // The events of `source`, as in EventOutcome, that are next to the one with that sequence. Oldest
  // first.
  ScoredBatch Before(uint64_t source, uint64_t sequence) const;
  ScoredBatch After(uint64_t source, uint64_t sequence, size_t most) const;

  uint64_t run() const { return run_; }
  uint64_t size() const;

 private:
  static constexpr uint64_t kNone = UINT64_MAX;

  struct Slot {
    EventOutcome outcome;
    uint64_t position = 0;  // Of its body, counted as if the buffer never wrapped.
    uint32_t size = 0;      // 0 if the body was too large to keep.
    // How many sequences away its neighbours in its chain are; 0 if there is none.
    uint32_t to_earlier = 0;
    uint32_t to_later = 0;
  };
  struct SetAside {
    EventOutcome outcome;
    std::string body;
  };
  // The events of the sources that hash to it, which usually is one source.
  struct Chain {
    uint64_t first = kNone;
    uint64_t last = kNone;
    size_t held = 0;
    std::vector<SetAside> set_aside;  // Those just before `first`.
  };

  void Keep(const PackedEvent& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DropOldest() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void TrimSetAside(Chain& chain, size_t most) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool Holds(uint64_t sequence) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return sequence >= oldest_ && sequence < next_;
  }
  size_t SlotOf(uint64_t sequence) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return sequence % slots_.size();
  }
  PackedEvent EventIn(const Slot& slot) const {
    return {slot.outcome, {&bodies_[slot.position % capacity_], slot.size}};
  }

  const uint64_t run_;
  mutable Mutex mutex_;
  std::vector<Slot> slots_ ABSL_GUARDED_BY(mutex_);
  const size_t capacity_;
  const std::unique_ptr<char[]> bodies_;
  uint64_t position_ ABSL_GUARDED_BY(mutex_) = 0;  // For the next body.
  uint64_t oldest_ ABSL_GUARDED_BY(mutex_);        // The sequences from here up to next_ are held.
  uint64_t next_ ABSL_GUARDED_BY(mutex_);
  std::vector<Chain> chains_ ABSL_GUARDED_BY(mutex_);
  size_t set_aside_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t next_to_clear_ ABSL_GUARDED_BY(mutex_) = 0;  // Among the chains, when those are too many.
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_EVENT_RING_H_
