#ifndef SPARSECORE_SERVER_INGEST_KAFKA_LISTENER_H_
#define SPARSECORE_SERVER_INGEST_KAFKA_LISTENER_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "engine/base/mutex.h"
#include "server/base/outage_log.h"
#include "server/base/periodic_task.h"
#include "server/ingest/listener.h"
#include "server/net/kafka_consumer.h"
#include "server/scoring/scoring_worker.h"

namespace sparsecore {

struct KafkaInputOptions {
  std::string topic;  // Empty if events don't come by Kafka.
  std::string group = "sparsecore";
};

// Scores the messages of a topic, as one member of a consumer group. Each lot of them goes through:
//
//   score -> its alerts and findings are on disk -> the findings have a copy elsewhere -> commit
//
// While one of the first two steps fails, or too many findings wait for the third, it pauses.
class KafkaListener final : public Listener {
 public:
  KafkaListener(KafkaCluster cluster, KafkaInputOptions options, WorkerPool& workers)
      : cluster_(std::move(cluster)), options_(std::move(options)), workers_(workers) {}

  absl::Status Start() override;
  void AddMetrics(MetricPage& page) const override;
  void Drain(absl::Time deadline) override;

 private:
  // Offsets that may be committed once the findings up to a sequence are safe.
  struct Checkpoint {
    uint64_t last_finding = 0;
    KafkaOffsets offsets;
  };

  absl::Duration Step();
  // Fails if it has to pause. The lot is then kept for the next try.
  absl::Status DealWithLot();
  absl::Status ScoreLot();
  void CommitWhatIsSafe();
  void LosePartition(int32_t partition);

  const KafkaCluster cluster_;
  const KafkaInputOptions options_;
  WorkerPool& workers_;
  AlertPipeline& alerts_ = workers_.context().alerts;

  std::atomic<uint64_t> scored_ = 0;
  std::atomic<uint64_t> rejected_ = 0;
  std::atomic<bool> paused_ = false;
  mutable Mutex mutex_;
  KafkaConsumer::Stats stats_ ABSL_GUARDED_BY(mutex_);

  // The rest is the task's own.
  PeriodicTask task_;  // The consumer wakes it, so Drain() stops it and it is destroyed later.
  std::unique_ptr<KafkaConsumer> consumer_;
  std::vector<KafkaMessage> lot_;
  bool lot_is_scored_ = false;
  bool awaits_disk_ = false;  // Events that were scored have alerted since the last sync.
  std::deque<Checkpoint> checkpoints_;
  KafkaOffsets safe_;
  absl::Time next_commit_ = absl::InfinitePast();
  OutageLog outages_{"reading from Kafka"};
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_INGEST_KAFKA_LISTENER_H_
