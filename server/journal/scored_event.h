#ifndef SPARSECORE_SERVER_JOURNAL_SCORED_EVENT_H_
#define SPARSECORE_SERVER_JOURNAL_SCORED_EVENT_H_

#include <cstdint>
#include <string>

#include "absl/time/time.h"
#include "engine/events/record.h"
#include "engine/features/snapshot.h"

namespace sparsecore {

// An event as a server scored it. The record and the snapshot are enough to score it again, or to
// train on it.
struct ScoredEvent {
  std::string id;
  Record record;
  Snapshot snapshot;
  float score = 0;
  bool alert = false;
  uint32_t model_version = 0;
  std::string result;  // Of an alert: its ScoreResult, serialised.
  absl::Time time;     // When it was scored, to the millisecond.

  bool operator==(const ScoredEvent&) const = default;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_JOURNAL_SCORED_EVENT_H_
