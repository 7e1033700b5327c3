#ifndef SPARSECORE_ENGINE_SCORER_H_
#define SPARSECORE_ENGINE_SCORER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/backend/backend.h"
#include "engine/events/event.h"
#include "engine/events/event_parser.h"
#include "engine/features/digest.h"
#include "engine/features/history.h"
#include "engine/features/snapshot.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// Takes a batch of records to their scores: Start(), Add() each, Finish(). Its buffers are reused,
// so it soon stops allocating. Not thread-safe; give each worker its own.
class Scorer {
 public:
  // `model` must stay alive until Finish() returns.
  void Start(const LoadedModel& model);

  // Parses a new event, advances its source's history and adds it to the batch. A record that fails
  // is left out of both.
  absl::Status Add(const Record& record, History& history, uint64_t scope = 0);

  // Adds an event again, as it was when it left `snapshot`. No history moves.
  absl::Status Add(const Record& record, const Snapshot& snapshot);

  // Of the record that Add() last accepted. Only the first overload leaves a snapshot.
  const Event& event() const { return event_; }
  const Snapshot& snapshot() const { return snapshot_; }

  // A score from 0 to 1 for each accepted record, in order. Valid until the next Start(). On the
  // CPU, an event's score does not depend on the rest of its batch.
  absl::StatusOr<std::span<const float>> Finish();

 private:
  absl::Status Read(const Record& record);

  const LoadedModel* model_ = nullptr;
  EventParser parser_;
  Event event_;
  Digest digest_;
  Snapshot snapshot_;
  TripletTensor batch_;
  std::vector<float> scores_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_SCORER_H_
