#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_WORK_QUEUE_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_WORK_QUEUE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "engine/backend/ascend/model/padded_batch.h"
#include "engine/base/mutex.h"

namespace sparsecore::ascend {

struct Resident;

// Events on their way from callers to a card's workers. A pass costs dozens of launches whatever
// its size, so a batch takes all that is waiting, from any number of callers. It never waits for
// more. Thread-safe.
class WorkQueue {
 public:
  struct Job;

  struct Work {
    Resident* model = nullptr;
    BatchShape limit;  // Each tile must fit in it.
    std::vector<Tile> tiles;
    // To warm it up. It then gets the tiles as a batch of their own, which is not counted.
    std::optional<size_t> worker;
  };

  // Tiles for one model. It keeps them alive, even if their callers give up.
  struct Batch {
    struct Part {
      std::shared_ptr<Job> job;
      size_t first_event = 0;  // Within the job.
      size_t events = 0;
    };

    bool empty() const { return tiles.empty(); }

    Resident* model = nullptr;
    BatchShape shape;
    std::vector<const Tile*> tiles;
    std::vector<Part> parts;
  };

  // Blocks until `logits` are written or the queue is closed. If a whole spell of `patience` brings
  // no progress, a worker must be stuck inside CANN, and this closes the queue itself. Progress is
  // any completed batch while all its events wait, and only their own scores once some are taken.
  absl::Status Run(Work work, std::span<float> logits, absl::Duration patience);

  // Empty if the queue is closed, or if nothing waits and `wait` is false.
  Batch Take(size_t worker, bool wait);
  void Complete(const Batch& batch, std::span<const float> logits);

  // Fails every unfinished and later Run(), with the first reason that was given.
  void Close(const absl::Status& reason);

  size_t waiting() const;    // Callers with events that no batch has taken.
  uint64_t batches() const;  // That have been completed.

 private:
  void CloseLocked(const absl::Status& reason) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable Mutex mutex_;  // Also guards the jobs.
  CondVar work_;
  std::deque<std::shared_ptr<Job>> waiting_ ABSL_GUARDED_BY(mutex_);
  std::vector<Job*> running_ ABSL_GUARDED_BY(mutex_);  // Those whose callers are in Run().
  absl::Status closed_ ABSL_GUARDED_BY(mutex_);
  uint64_t batches_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_WORK_QUEUE_H_
