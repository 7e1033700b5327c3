#ifndef SPARSECORE_SERVER_SCORING_SCORING_METRICS_H_
#define SPARSECORE_SERVER_SCORING_SCORING_METRICS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "engine/base/mutex.h"
#include "engine/events/event.h"
#include "proto/scoring.pb.h"
#include "server/base/metric_page.h"

namespace sparsecore {

// Seconds of processor time.
struct StageTimes {
  double features = 0;
  double model = 0;
  double alerts = 0;  // Reasons, ids and handing alerts on.
};

// What a worker did with one batch.
struct BatchReport {
  std::span<v1::ScoreResult* const> scored;
  size_t bad_events = 0;
  size_t unknown_kind = 0;  // Of the live events. Alert rules go by it.
  absl::Duration features;
  absl::Duration model;
  StageTimes cpu;
  std::vector<absl::Duration> queued;  // For each request that began in this batch.
};

// Counts events, scores, errors and latency. Thread-safe.
class ScoringMetrics {
 public:
  void CountBatch(const BatchReport& report);
  void CountRequest(absl::Duration total);
  // A request that got `status` instead of a response.
  void CountFailedRequest(const absl::Status& status);
  void AddMetrics(MetricPage& page) const;

 private:
  struct Counts {
    uint64_t events = 0, alerts = 0, novel_alerts = 0, unknown_kind = 0, truncated = 0;
    uint64_t bad_event = 0, bad_request = 0, refused = 0, deadline = 0, internal = 0;
    FormatCounts formats;
    StageTimes cpu;
    Histogram scores{{0.001, 0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 0.999}};
    Histogram queue{
        {25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5}};
    Histogram features = queue, model = queue, total = queue;
  };

  mutable Mutex mutex_;
  Counts counts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SCORING_SCORING_METRICS_H_
