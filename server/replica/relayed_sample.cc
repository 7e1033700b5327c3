#include "server/replica/relayed_sample.h"

#include <utility>

#include "server/store/survey_store.h"
#include "trainer/data/example.h"

namespace sparsecore {

void RelayedSample::Offer(const ScoredBatch& batch) {
  // With one event more, it still leaves room in a request for the answers.
  constexpr size_t kMaxSampleBytes = size_t{2} << 20;
  if (!sampling_) return;
  const std::lock_guard lock(mutex_);
  for (size_t index = 0; index < batch.size(); ++index) {
    if (SurveyStore::Keeps(seen_++, thinning_) && sample_.byte_size() < kMaxSampleBytes) {
      sample_.Add(batch[index]);
    }
  }
}

void RelayedSample::Heed(const v1::PollResponse& response) {
  progress_ = response.survey_progress();
  thinning_ = response.thinning();
  sampling_ = response.has_thinning();
}

void RelayedSample::MoveInto(v1::PollRequest& request) {
  std::unique_lock lock(mutex_);
  const ScoredBatch sample = std::exchange(sample_, {});
  request.set_events_seen(seen_ - std::exchange(reported_, seen_));
  lock.unlock();
  for (size_t index = 0; index < sample.size(); ++index) {
    ScoredEvent event = sample[index].Unpack();
    request.add_sample(EncodeExample({std::move(event.record), std::move(event.snapshot)}));
  }
}

}  // namespace sparsecore
