#include "engine/backend/ascend/card/work_queue.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace sparsecore::ascend {

struct WorkQueue::Job {
  Job(Work given, size_t events) : work(std::move(given)), logits(events), unscored(events) {}

  const Work work;
  std::vector<float> logits;
  size_t unscored;
  size_t taken = 0;  // Tiles.
  size_t taken_events = 0;
  CondVar over;
};

absl::Status WorkQueue::Run(Work work, std::span<float> logits, absl::Duration patience) {
  if (logits.empty()) return absl::OkStatus();
  const auto job = std::make_shared<Job>(std::move(work), logits.size());
  MutexLock lock(mutex_);
  if (!closed_.ok()) return closed_;
  waiting_.push_back(job);
  running_.push_back(job.get());
  job->work.worker ? work_.NotifyAll() : work_.NotifyOne();

  while (job->unscored > 0 && closed_.ok()) {
    const bool taken = job->taken > 0;
    const uint64_t before = taken ? job->unscored : batches_;
    const auto deadline = std::chrono::steady_clock::now() + ToChronoNanoseconds(patience);
    while (job->unscored > 0 && closed_.ok() && job->over.WaitUntil(lock, deadline)) {
    }
    if (!closed_.ok() || job->unscored == 0 || (taken ? job->unscored : batches_) != before) {
      continue;
    }
    CloseLocked(absl::UnavailableError(absl::StrCat(
        "a worker of the card has finished nothing for ", absl::FormatDuration(patience))));
  }
  std::erase(running_, job.get());
  if (job->unscored > 0) return closed_;
  std::ranges::copy(job->logits, logits.begin());
  return absl::OkStatus();
}

WorkQueue::Batch WorkQueue::Take(size_t worker, bool wait) {
  const auto is_mine = [worker](const std::shared_ptr<Job>& job) {
    return job->work.worker.value_or(worker) == worker;
  };
  MutexLock lock(mutex_);
  while (wait && std::ranges::none_of(waiting_, is_mine) && closed_.ok()) work_.Wait(lock);

  Batch batch;
  BatchSize size;
  for (auto next = std::ranges::find_if(waiting_, is_mine); next != waiting_.end();) {
    Job& job = **next;
    if (!batch.empty() &&
        (job.work.model != batch.model || job.work.worker || batch.parts[0].job->work.worker)) {
      break;
    }
    batch.model = job.work.model;
    Batch::Part& part = batch.parts.emplace_back(Batch::Part{*next, job.taken_events});
    for (; job.taken < job.work.tiles.size(); ++job.taken) {
      const Tile& tile = job.work.tiles[job.taken];
      size = size.With(tile);
      const std::optional<BatchShape> shape = BatchShape::For(size, job.work.limit);
      if (!shape) break;
      batch.shape = *shape;
      batch.tiles.push_back(&tile);
      part.events += tile.events();
    }
    job.taken_events += part.events;
    if (job.taken < job.work.tiles.size()) break;
    next = waiting_.erase(next);
    next = std::find_if(next, waiting_.end(), is_mine);
  }
  if (!waiting_.empty()) work_.NotifyAll();
  return batch;
}

void WorkQueue::Complete(const Batch& batch, std::span<const float> logits) {
  const MutexLock lock(mutex_);
  if (!batch.parts[0].job->work.worker) ++batches_;
  for (const auto& [job, first_event, events] : batch.parts) {
    std::copy_n(logits.begin(), events, job->logits.begin() + first_event);
    logits = logits.subspan(events);
    job->unscored -= events;
    if (job->unscored == 0) job->over.NotifyOne();
  }
}

void WorkQueue::Close(const absl::Status& reason) {
  const MutexLock lock(mutex_);
  CloseLocked(reason);
}

void WorkQueue::CloseLocked(const absl::Status& reason) {
  closed_.Update(reason);
  waiting_.clear();
  for (Job* job : running_) job->over.NotifyOne();
  work_.NotifyAll();
}

size_t WorkQueue::waiting() const {
  const MutexLock lock(mutex_);
  return waiting_.size();
}

uint64_t WorkQueue::batches() const {
  const MutexLock lock(mutex_);
  return batches_;
}

}  // namespace sparsecore::ascend
