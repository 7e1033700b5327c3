#ifndef SPARSECORE_SERVER_JOURNAL_EVENT_RING_H_
#define SPARSECORE_SERVER_JOURNAL_EVENT_RING_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "server/journal/scored_batch.h"

namespace sparsecore {

// Numbers events, and holds the latest of them in a fixed amount of memory. New ones overwrite the
// oldest, so adding allocates nothing. Thread-safe.
class EventRing {
 public:
  EventRing(size_t bytes, uint64_t run);

  // Sets the id of each event.
  void Add(ScoredBatch& batch, absl::Time now);

  std::optional<ScoredEvent> Find(const EventId& id) const;

  uint64_t run() const { return run_; }
  uint64_t size() const;

 private:
  struct Slot {
    EventOutcome outcome;
    uint64_t position = 0;  // Of its body, counted as if the buffer never wrapped.
    size_t size = 0;        // 0 if the body was too large to keep.
  };

  void Keep(const PackedEvent& event);
  size_t SlotOf(uint64_t sequence) const { return sequence % slots_.size(); }

  const uint64_t run_;

  mutable std::mutex mutex_;  // Guards what follows.
  std::vector<Slot> slots_;
  const size_t capacity_;
  const std::unique_ptr<char[]> bodies_;
  uint64_t position_ = 0;  // For the next body.
  uint64_t oldest_ = 0;    // The sequences from here up to next_ are held.
  uint64_t next_ = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_JOURNAL_EVENT_RING_H_
