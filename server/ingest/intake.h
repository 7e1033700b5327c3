#ifndef SPARSECORE_SERVER_INGEST_INTAKE_H_
#define SPARSECORE_SERVER_INGEST_INTAKE_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/events/event.h"
#include "proto/scoring.pb.h"
#include "server/scoring/scoring_worker.h"

namespace sparsecore {

// The way into the scoring queue for protocols that return no scores. It submits events a few
// hundred at a time and waits for each lot, so they keep their order and take little memory.
// Not thread-safe; give each sender of events its own.
class Intake {
 public:
  explicit Intake(WorkerPool& workers) : workers_(workers) {}

  // Fails, as does Finish(), if the server is stopping or the model has failed.
  absl::Status Add(const v1::Event& event, Envelope envelope);
  // Counts an event that could not be made.
  void Reject(absl::string_view error);
  // Scores what is left.
  absl::Status Finish();

  bool alerted() const { return alerted_; }
  uint64_t scored() const { return scored_; }
  uint64_t rejected() const { return rejected_; }
  const std::string& first_error() const { return first_error_; }

 private:
  WorkerPool& workers_;
  // These keep their memory from lot to lot.
  std::string encoded_;  // The events, one after another.
  std::vector<size_t> sizes_;
  std::vector<Envelope> envelopes_;
  WireRequest request_;
  v1::ScoreResponse response_;
  bool alerted_ = false;
  uint64_t scored_ = 0;
  uint64_t rejected_ = 0;
  std::string first_error_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_INGEST_INTAKE_H_
