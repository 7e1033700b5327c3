#ifndef SPARSECORE_SERVER_SCORING_SCORING_WORKER_H_
#define SPARSECORE_SERVER_SCORING_SCORING_WORKER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "engine/detect/thresholds.h"
#include "server/alerts/alert.h"
#include "server/alerts/alert_pipeline.h"
#include "server/alerts/event_journal.h"
#include "server/learning/recent_traffic.h"
#include "server/learning/shadow_scorer.h"
#include "server/learning/surveyor.h"
#include "server/scoring/batch_scorer.h"
#include "server/scoring/scoring_metrics.h"
#include "server/scoring/scoring_queue.h"
#include "server/scoring/source_watch.h"
#include "server/scoring/traffic_meter.h"

namespace sparsecore {

// What all workers share, whichever way the events came in.
struct ScoringContext {
  ScoringQueue& queue;
  const LiveModel& model;
  History& live_history;
  // For requests that name a scope. It is separate, so that a replay can't crowd out live sources.
  History& scoped_history;
  EventJournal& journal;
  AlertPipeline& alerts;
  ShadowScorer& shadow;
  TrafficSampler& sampler;
  RecentTraffic* recent;  // Null on a replica, which trains nothing.
  TrafficMeter& traffic;
  SourceWatch& sources;
  ScoringMetrics& metrics;
  Clock clock;
};

// Takes jobs from the queue to their responses, on its caller's thread. Not thread-safe.
class ScoringWorker {
 public:
  // `call_for_help` should have an idle worker look at the queue. It is called when jobs are left
  // waiting behind a batch. It is one of `workers`.
  ScoringWorker(const ScoringContext& context, std::function<void()> call_for_help, int workers = 1)
      : context_(context), call_for_help_(std::move(call_for_help)), workers_(workers) {}

  // Returns false if no job was waiting.
  bool ScoreNextBatch();

 private:
  // How an accepted event arrived.
  struct Origin {
    uint64_t scope = 0;
    const Envelope* envelope = nullptr;
    size_t position = 0;  // In its batch of the two below.
  };

  ScoredBatch& BatchOf(const Origin& origin) { return origin.scope == 0 ? live_ : replayed_; }

  void Featurise(const ParserSettings& settings, absl::Time now);
  // Gives the scored events their ids, makes their alerts, and shows live ones to the parts that
  // watch
  // the traffic.
  void Distribute(const LoadedVersion& version, absl::Time now);
  Alert MakeAlert(size_t index, const ParserSettings& settings);

  const ScoringContext& context_;
  const std::function<void()> call_for_help_;
  const int workers_;
  const Envelope no_envelope_;
  int share_of_batch_ = 0;  // Of the one that the last model would have liked.

  // These keep their buffers from batch to batch.
  std::vector<ScoringQueue::Slice> batch_;
  Record record_;
  uint64_t latest_scope_ = 0;
  BatchScorer scorer_;
  std::vector<Origin> origins_;  // Of the events that scorer_ accepted.
  ScoredBatch live_;
  ScoredBatch replayed_;
  std::vector<Alert> alerts_;
  BatchReport report_;
};

// A fixed number of workers, and as many threads to run them. A listener's own thread may run one
// instead, which saves a request two hand-offs. Thread-safe.
class WorkerPool {
 public:
  WorkerPool(const ScoringContext& context, int workers);
  // Close the queue first, and wait for its jobs.
  ~WorkerPool();

  // After a job has been submitted, call one of these. The first has a thread of the pool score it.
  void Wake();
  // The second scores on this thread until the queue is empty, unless every worker is busy.
  void Work(absl::FunctionRef<void()> between_batches);

  const ScoringContext& context() const { return context_; }
  void AddMetrics(MetricPage& page) const;

 private:
  // Returns false if the pool is stopping.
  bool AwaitWork();

  const ScoringContext& context_;
  Mutex mutex_;
  CondVar work_;
  std::vector<std::unique_ptr<ScoringWorker>> idle_ ABSL_GUARDED_BY(mutex_);
  bool wanted_ ABSL_GUARDED_BY(mutex_) = false;  // A job may wait that no worker has looked for.
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SCORING_SCORING_WORKER_H_
