#ifndef SPARSECORE_SERVER_SCORING_BATCH_SCORER_H_
#define SPARSECORE_SERVER_SCORING_BATCH_SCORER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/detect/combiner.h"
#include "engine/detect/reasons.h"
#include "engine/events/event.h"
#include "engine/events/record.h"
#include "engine/features/history.h"
#include "engine/scorer.h"
#include "proto/scoring.pb.h"
#include "server/models/live_model.h"

namespace sparsecore {

// Each sets its own part of `result`.
void FillResult(const Detection& detection, v1::ScoreResult& result);
void FillResult(const Explanation& explanation, v1::ScoreResult& result);

// A result's format counts from 1 through formats::kAll.
inline v1::ScoreResult::Format WireFormat(absl::string_view format) {
  return static_cast<v1::ScoreResult::Format>(formats::IndexOf(format) + 1);
}
inline size_t FormatIndex(const v1::ScoreResult& result) {
  return static_cast<size_t>(result.format()) - 1;
}

// A Scorer that answers in the API's terms. The server and `score --store` both use it, which is
// why they agree. Not thread-safe.
class BatchScorer {
 public:
  // `version` must stay alive until Finish() returns.
  void Start(const LoadedVersion& version);

  void StartStream() { scorer_.StartStream(); }

  // `result` must be empty, and stay where it is until Finish() returns. A record that can't be
  // read gets its error there at once, and false is returned. An alert is explained whatever
  // `explain` says.
  bool Add(const Record& record, History& history, uint64_t scope, v1::ScoreResult& result,
           bool explain = false, const Envelope& envelope = {});

  // Runs the model and completes the other results.
  absl::Status Finish();
  // The two halves of that. Call the second only if the first succeeds.
  absl::Status Score();
  void Explain();

  // It knows the accepted records by their index among them.
  const Scorer& scorer() const { return scorer_; }
  // The results of the accepted records, in order.
  std::span<v1::ScoreResult* const> accepted() const { return accepted_; }

  // After Finish(), for an accepted record that alerted. See Explanation.
  uint64_t cause(size_t index) const { return causes_[index]; }
  const std::optional<Gauge>& gauge(size_t index) const { return gauges_[index]; }

 private:
  const LoadedVersion* version_ = nullptr;
  Scorer scorer_;
  std::vector<v1::ScoreResult*> accepted_;
  std::vector<bool> explain_;  // For each of those.
  std::vector<uint64_t> causes_;
  std::vector<std::optional<Gauge>> gauges_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SCORING_BATCH_SCORER_H_
