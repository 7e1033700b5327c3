#ifndef SPARSECORE_SERVER_JOURNAL_SCORED_BATCH_H_
#define SPARSECORE_SERVER_JOURNAL_SCORED_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "engine/events/record.h"
#include "engine/features/snapshot.h"
#include "server/journal/event_id.h"
#include "server/journal/scored_event.h"

namespace sparsecore {

// What the server made of an event.
struct EventOutcome {
  EventId id;
  float score = 0;
  uint32_t model_version = 0;
  bool alert = false;
};

// A ScoredEvent in the form that is cheap to copy. `body` is the record and the snapshot as they
// lie in memory, so it must never leave the process.
struct PackedEvent {
  EventOutcome outcome;
  absl::string_view body;
  absl::string_view result;  // As in ScoredEvent.

  ScoredEvent Unpack() const;
};

// Packed events in one buffer. A reused batch soon stops allocating. Not thread-safe.
class ScoredBatch {
 public:
  // Its outcome is filled in later.
  void Add(const Record& record, const Snapshot& snapshot);
  void Add(const PackedEvent& event);

  void SetResult(size_t index, absl::string_view result);

  // Keeps the buffer, unless some huge event has stretched it.
  void Clear();

  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  size_t byte_size() const {
    return bodies_.size() + results_.size() + entries_.size() * sizeof(Entry);
  }

  // Valid until the next Add() or Clear().
  PackedEvent operator[](size_t index) const;
  EventOutcome& outcome(size_t index) { return entries_[index].outcome; }

 private:
  struct Entry {
    EventOutcome outcome;
    size_t end = 0;  // Of its body.
    size_t result_begin = 0;
    size_t result_size = 0;
  };

  std::vector<Entry> entries_;
  std::string bodies_;
  std::string results_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_JOURNAL_SCORED_BATCH_H_
