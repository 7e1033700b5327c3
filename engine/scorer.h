#ifndef SPARSECORE_ENGINE_SCORER_H_
#define SPARSECORE_ENGINE_SCORER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/backend/backend.h"
#include "engine/detect/combiner.h"
#include "engine/detect/detector.h"
#include "engine/detect/field_aligner.h"
#include "engine/detect/reasons.h"
#include "engine/detect/thresholds.h"
#include "engine/events/event.h"
#include "engine/events/parser/event_parser.h"
#include "engine/features/history.h"

namespace sparsecore {

// One of each detector that the product uses.
std::vector<std::unique_ptr<Detector>> MakeDetectors();

// The scoring loop, shared by serving, evaluation, the gate and shadow scoring:
//
//   record -> parse -> tokenise -> align -> history -> each detector -> combine -> thresholds
//
// Call Start(), Add() for each record, then Finish(). Its buffers are reused, so it soon stops
// allocating. Not thread-safe; give each worker its own.
class Scorer {
 public:
  Scorer() : Scorer(MakeDetectors()) {}
  explicit Scorer(std::vector<std::unique_ptr<Detector>> detectors);

  // `model` must stay alive until the last Finish() or Explain() returns.
  void Start(const LoadedModel& model, const Thresholds& thresholds);

  // The next events come from another sender, so earlier dates say nothing of theirs.
  void StartStream() { parser_.StartStream(); }

  // Parses a new event, advances its source's history and adds it to the batch. A record that fails
  // is left out of both.
  absl::Status Add(const Record& record, History& history, uint64_t scope = 0,
                   const Envelope& envelope = {});

  // Adds an earlier event again, with the snapshot that it had then. No history changes.
  absl::Status Add(const Record& record, const Snapshot& snapshot);

  // How many records Add() has accepted. Each `index` below counts only those.
  size_t size() const { return size_; }

  // Valid until the next Add() or Start(). The event's source and time include its envelope's.
  const Event& event(size_t index) const { return slots_[index].event; }
  const Snapshot& snapshot(size_t index) const { return slots_[index].snapshot; }
  // A hash of the event's field names and wording. Events of one template share it.
  uint32_t shape(size_t index) const { return slots_[index].shape; }

  // Scores the batch, and returns results(). Fails only if the back end does. On the
  // CPU, an event's score does not depend on the rest of its batch.
  absl::StatusOr<std::span<const Detection>> Finish();

  // After Finish(), even one that failed: one for each accepted record. Valid until Start().
  std::span<const Detection> results() const { return results_; }

  // After Finish(): what drove the score, or the novelty if only that alerts. Valid until the next
  // call, or Start().
  const Explanation& Explain(size_t index);

  // After Explain(): the values in the event's text, named as fields.
  const Record& values(size_t index) const { return slots_[index].values; }

 private:
  struct Slot {
    Event event;
    Snapshot snapshot;
    uint32_t shape = 0;
    Record values;
    std::vector<FieldChange> changes;
    Event aligned;  // Set if there are changes.

    // Where a new event has left its mark, until an alert takes that back.
    History* history = nullptr;
    uint64_t scope = 0;
    std::optional<size_t> first_reported;  // Of the changes, if the event alerts for them.

    const Event& judged() const { return changes.empty() ? event : aligned; }
  };
  struct Stage {
    std::unique_ptr<Detector> detector;
    std::vector<PartialScore> scores;  // For each event of the batch.
  };

  absl::StatusOr<Slot*> Parse(const Record& record, SenderHears sender);
  void Accept(const DetectorInput& input);
  Detection CombineAt(size_t index);
  void Follow(const DetectorInput& input, Slot& slot);
  static void Retract(Slot& slot);
  void AddRemarks(size_t index);
  void ExplainBehaviour(size_t index, const DetectorInput& input);
  void ExplainHistory();
  std::optional<Gauge> ChooseGauge(const DetectorInput& input) const;
  absl::string_view GatherEvidence(size_t index, const DetectorInput& input);

  const Model* model_ = nullptr;
  Thresholds thresholds_;
  StreamPressure pressure_;
  EventParser parser_;
  TokenisedEvent tokenised_;
  FieldAligner aligner_;
  std::vector<uint64_t> change_keys_;
  std::vector<Stage> stages_;
  std::vector<Slot> slots_;  // The first size_ are in use.
  size_t size_ = 0;
  std::vector<PartialScore> event_scores_;  // For each stage.
  std::vector<Detection> results_;
  EvidenceByPart evidence_;
  Remark remark_;
  Explanation explanation_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_SCORER_H_
