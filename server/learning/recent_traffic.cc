#include "server/learning/recent_traffic.h"

#include <algorithm>
#include <utility>

#include "engine/base/hash.h"

namespace sparsecore {

void RecentTraffic::Offer(const ScoredBatch& batch, absl::Time now) {
  constexpr size_t kLargestEvent = size_t{64} << 10;
  const int64_t period = (now - absl::UnixEpoch()) / kHalfLife;
  if (period != period_.load(std::memory_order_relaxed)) {
    // A clock that is set back halves nothing. Events that others count meanwhile may be missed.
    seen_ = seen_ >> std::clamp<int64_t>(period - period_.exchange(period), 0, 63);
  }
  const uint64_t seen = seen_.fetch_add(batch.size(), std::memory_order_relaxed);
  for (size_t index = 0; index < batch.size(); ++index) {
    const auto [outcome, body] = batch[index];
    const uint64_t slot = Combine(outcome.id.run, outcome.id.sequence, 0) %
                          std::max<uint64_t>(seen + index + 1, max_events_);
    if (slot < max_events_ && body.size() <= kLargestEvent) Keep(body, slot);
  }
}

void RecentTraffic::Keep(absl::string_view body, size_t slot) {
  std::string copy(body);
  const MutexLock lock(mutex_);
  bytes_ += copy.size();
  bodies_.push_back(std::move(copy));
  while (bodies_.size() > max_events_ || bytes_ > kMaxBytes) {
    std::swap(bodies_[slot % (bodies_.size() - 1)], bodies_.back());
    bytes_ -= bodies_.back().size();
    bodies_.pop_back();
    slot = Combine(slot, bytes_, 0);
  }
}

std::vector<Example> RecentTraffic::Sample() const {
  std::vector<std::string> bodies;
  // One at a time, because scoring may be waiting for the lock.
  while (true) {
    const MutexLock lock(mutex_);
    if (bodies.size() >= bodies_.size()) break;
    bodies.push_back(bodies_[bodies.size()]);
  }
  // Otherwise a job's result would depend on which worker finished first.
  std::ranges::sort(bodies);
  std::vector<Example> sample;
  sample.reserve(bodies.size());
  for (const std::string& body : bodies) {
    const ScoredEvent event = PackedEvent{.body = body}.Unpack();
    sample.push_back({event.record, event.snapshot});
  }
  return sample;
}

}  // namespace sparsecore
