#ifndef SPARSECORE_ENGINE_SCORER_H_
#define SPARSECORE_ENGINE_SCORER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/assessment.h"
#include "engine/backend/backend.h"
#include "engine/events/envelope.h"
#include "engine/events/event.h"
#include "engine/events/event_parser.h"
#include "engine/explain/explainer.h"
#include "engine/features/digest.h"
#include "engine/features/history.h"
#include "engine/features/snapshot.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// Takes a batch of records to their scores: Start(), Add() each, Finish(). Its buffers are reused,
// so it soon stops allocating. Not thread-safe; give each worker its own.
class Scorer {
 public:
  // `model` must stay alive until the last Finish() or Explain() returns.
  void Start(const LoadedModel& model);

  // Parses a new event, advances its source's history and adds it to the batch. A record that fails
  // is left out of both.
  absl::Status Add(const Record& record, History& history, uint64_t scope = 0,
                   const Envelope& envelope = {});

  // Adds an event again, as it was when it left `snapshot`. No history moves.
  absl::Status Add(const Record& record, const Snapshot& snapshot);

  // Of the record that Add() last accepted.
  const Event& event() const { return slots_[looks_.size() - 1].event; }
  const Snapshot& snapshot() const { return slots_[looks_.size() - 1].snapshot; }

  // One for each accepted record, in order. Valid until the next Start(). On the CPU, an event's
  // score does not depend on the rest of its batch.
  absl::StatusOr<std::span<const Assessment>> Finish();

  // After Finish(), of the accepted record at `index`. Valid until the next call, or Start().
  const Explanation& Explain(size_t index);

 private:
  struct Slot {
    Event event;
    Snapshot snapshot;
  };

  absl::StatusOr<Slot*> Read(const Record& record, SenderHears sender);
  void Accept(const Snapshot& snapshot);

  const LoadedModel* model_ = nullptr;
  EventParser parser_;
  Digest digest_;
  Assessor assessor_;
  Explainer explainer_;
  TripletTensor batch_;
  std::vector<Slot> slots_;  // At least as many as each of the next three.
  std::vector<FirstLook> looks_;
  std::vector<float> logits_;
  std::vector<Assessment> assessments_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_SCORER_H_
