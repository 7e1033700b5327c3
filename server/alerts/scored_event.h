#ifndef SPARSECORE_SERVER_ALERTS_SCORED_EVENT_H_
#define SPARSECORE_SERVER_ALERTS_SCORED_EVENT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "engine/events/record.h"
#include "engine/features/snapshot.h"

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

  void AppendTo(std::string& text) const;
  std::string ToString() const;
  absl::Time time() const { return absl::FromUnixMillis(static_cast<int64_t>(millis)); }

  bool operator==(const EventId&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const EventId& id) {
    return Hash::combine(std::move(hash), id.run, id.sequence);
  }
};

// An event as a server scored it. The record and the snapshot are enough to score it again, or to
// train on it.
struct ScoredEvent {
  std::string id;
  Record record;
  Snapshot snapshot;
  float score = 0;
  bool alert = false;
  uint32_t model_version = 0;

  absl::Time time;  // When it was scored, to the millisecond.

  bool operator==(const ScoredEvent&) const = default;
};

// What the server made of an event.
struct EventOutcome {
  EventId id;
  float score = 0;
  uint32_t model_version = 0;
  bool alert = false;
  bool unknown_kind = false;
  uint64_t source = 0;  // The hash of its source, or else of its sender.
};

// A ScoredEvent in the form that is cheap to copy. `body` is the record and the snapshot as they
// lie in memory, so it must never leave the process.
struct PackedEvent {
  EventOutcome outcome;
  absl::string_view body;

  ScoredEvent Unpack() const;
};

// Packed events in one buffer. A reused batch soon stops allocating. Not thread-safe.
class ScoredBatch {
 public:
  // Its outcome is filled in later.
  void Add(const Record& record, const Snapshot& snapshot);
  void Add(const PackedEvent& event);

  // Keeps the buffer, unless some huge event has stretched it.
  void Clear();

  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  size_t byte_size() const { return bodies_.size() + entries_.size() * sizeof(Entry); }

  // Valid until the next Add() or Clear().
  PackedEvent operator[](size_t index) const;
  EventOutcome& outcome(size_t index) { return entries_[index].outcome; }

 private:
  struct Entry {
    EventOutcome outcome;
    size_t end = 0;  // Of its body.
  };

  std::vector<Entry> entries_;
  std::string bodies_;
  std::string signals_;  // Scratch.
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_SCORED_EVENT_H_
