#ifndef SPARSECORE_SERVER_REPLICA_RELAYED_SAMPLE_H_
#define SPARSECORE_SERVER_REPLICA_RELAYED_SAMPLE_H_

#include <atomic>
#include <cstdint>
#include <mutex>

#include "proto/replication.pb.h"
#include "server/journal/scored_batch.h"
#include "server/survey/traffic_sampler.h"

namespace sparsecore {

// A replica's part in its primary's survey: it samples the traffic as the primary last asked, and
// holds the sample until the next poll. Thread-safe.
class RelayedSample final : public TrafficSampler {
 public:
  void Offer(const ScoredBatch& batch) override;
  float progress() const override { return progress_; }

  void Heed(const v1::PollResponse& response);
  void Pause() { sampling_ = false; }
  void MoveInto(v1::PollRequest& request);

 private:
  std::atomic<bool> sampling_ = false;
  std::atomic<uint32_t> thinning_ = 0;
  std::atomic<float> progress_ = 1;

  std::mutex mutex_;  // Guards what follows.
  uint64_t seen_ = 0;
  uint64_t reported_ = 0;  // Of those.
  ScoredBatch sample_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_REPLICA_RELAYED_SAMPLE_H_
