#ifndef SPARSECORE_SERVER_METRICS_METRICS_H_
#define SPARSECORE_SERVER_METRICS_METRICS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "engine/events/event_format.h"
#include "engine/model/thresholds.h"
#include "proto/version.pb.h"
#include "server/journal/event_journal.h"
#include "server/shadow/shadow_counts.h"

namespace prometheus {
class Collectable;
}  // namespace prometheus

namespace sparsecore {

// What a worker did with one batch. Histograms take a lock, so they hear of a batch all at once.
struct BatchReport {
  std::vector<double> scores;
  int64_t alerts = 0;
  int64_t novel_alerts = 0;
  int64_t unknown_kind = 0;
  int64_t truncated = 0;
  int64_t bad_events = 0;
  FormatCounts formats;
  double features_seconds = 0;
  double model_seconds = 0;
  std::vector<double> queue_seconds;  // Of each request that began in this batch.
  std::vector<double> total_seconds;  // Of each request that ended in it.

  // Keeps the buffers.
  void Clear();
};

// What is read when Prometheus asks, rather than counted on the way.
struct ServerState {
  v1::ModelVersion live;
  Thresholds thresholds;
  double drift = 0;
  double survey_progress = 1;
  size_t queued_events = 0;
  size_t sources = 0;
  JournalStats journal;
  ShadowCounts shadow;
  uint32_t shadow_version = 0;
};

// Every metric of the server; docs/operations.md describes them. Thread-safe.
class Metrics {
 public:
  explicit Metrics(std::function<ServerState()> read_state);

  void CountBatch(const BatchReport& report);

  // A request that got `status` instead of a response.
  void CountFailedRequest(const absl::Status& status);

  std::shared_ptr<prometheus::Collectable> collectable() const;

 private:
  class Families;
  std::shared_ptr<Families> families_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_METRICS_METRICS_H_
