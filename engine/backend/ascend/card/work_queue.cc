#include "engine/backend/ascend/card/work_queue.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace sparsecore::ascend {

struct WorkQueue::Job {
  Job(Resident& resident, std::vector<GatheredEvent> gathered)
      : model(&resident), events(std::move(gathered)) {}

  Resident* const model;
  const std::vector<GatheredEvent> events;
  std::vector<float> logits = std::vector<float>(events.size());
  size_t taken = 0;
  size_t unscored = events.size();
  std::condition_variable over;
};

absl::Status WorkQueue::Run(Resident& model, std::vector<GatheredEvent> events,
                            std::span<float> logits, absl::Duration patience) {
  if (events.empty()) return absl::OkStatus();
  const auto job = std::make_shared<Job>(model, std::move(events));
  std::unique_lock lock(mutex_);
  if (!closed_.ok()) return closed_;
  waiting_.push_back(job);
  running_.push_back(job.get());
  work_.notify_one();

  const auto over = [&] { return job->unscored == 0 || !closed_.ok(); };
  while (!over()) {
    const bool taken = job->taken > 0;
    const auto progress = [&]() -> uint64_t { return taken ? job->unscored : batches_; };
    const uint64_t before = progress();
    if (job->over.wait_for(lock, ToChronoNanoseconds(patience), over)) break;
    if (progress() != before) continue;
    CloseLocked(absl::UnavailableError(absl::StrCat(
        "a worker of the card has finished nothing for ", absl::FormatDuration(patience))));
  }
  std::erase(running_, job.get());
  if (job->unscored > 0) return closed_;
  std::ranges::copy(job->logits, logits.begin());
  return absl::OkStatus();
}

WorkQueue::Batch WorkQueue::Take(bool wait) {
  std::unique_lock lock(mutex_);
  if (wait) work_.wait(lock, [&] { return !waiting_.empty() || !closed_.ok(); });
  Batch batch;
  BatchShape shape;
  while (!waiting_.empty()) {
    Job& job = *waiting_.front();
    const GatheredEvent& event = job.events[job.taken];
    shape = shape.With(event, batch.events.size() + 1);
    if (!batch.empty() && (job.model != batch.model || !shape.fits())) {
      work_.notify_one();
      break;
    }
    batch.model = job.model;
    batch.events.push_back(&event);
    batch.jobs.push_back(waiting_.front());
    if (++job.taken == job.events.size()) waiting_.pop_front();
  }
  return batch;
}

void WorkQueue::Complete(const Batch& batch, std::span<const float> logits) {
  const std::lock_guard lock(mutex_);
  ++batches_;
  for (size_t index = 0; index < batch.events.size(); ++index) {
    Job& job = *batch.jobs[index];
    job.logits[batch.events[index] - job.events.data()] = logits[index];
    if (--job.unscored == 0) job.over.notify_one();
  }
}

void WorkQueue::Close(const absl::Status& reason) {
  const std::lock_guard lock(mutex_);
  CloseLocked(reason);
}

void WorkQueue::CloseLocked(const absl::Status& reason) {
  closed_.Update(reason);
  waiting_.clear();
  for (Job* job : running_) job->over.notify_one();
  work_.notify_all();
}

size_t WorkQueue::waiting() const {
  const std::lock_guard lock(mutex_);
  return waiting_.size();
}

uint64_t WorkQueue::batches() const {
  const std::lock_guard lock(mutex_);
  return batches_;
}

}  // namespace sparsecore::ascend
