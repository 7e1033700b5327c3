#ifndef SPARSECORE_SERVER_SCORING_SCORING_QUEUE_H_
#define SPARSECORE_SERVER_SCORING_SCORING_QUEUE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "engine/base/mutex.h"
#include "engine/events/event.h"
#include "proto/scoring.pb.h"
#include "server/scoring/wire_request.h"

namespace sparsecore {

// A request on its way to a response. Both must stay alive until `done` is called.
struct ScoreJob {
  enum Sender : uint8_t {
    kCall,
    // It submits nothing more until this job is done, which slows it to the server's pace. So it is
    // refused only for want of memory.
    kStream,
    kIntake,  // The same, but there are only a few, with small jobs, and they are never refused.
  };

  const WireRequest* request = nullptr;
  v1::ScoreResponse* response = nullptr;
  absl::Time deadline = absl::InfiniteFuture();
  Sender sender = kCall;
  // Called once, on a worker's thread, if the job was accepted.
  std::function<void(const absl::Status&)> done;
  // None, or one for each event.
  std::span<const Envelope> envelopes;
};

struct QueueOptions {
  // Jobs that hold up to this much memory wait in a lane of their own, so that larger ones can't
  // shut them out. The bounds below are for each lane.
  size_t small_job_bytes = size_t{128} << 10;
  // Larger bounds ride out longer bursts, and let latency grow further before calls are refused.
  size_t max_events = 32'768;
  size_t max_bytes = size_t{128} << 20;
  size_t max_stream_bytes = size_t{256} << 20;  // kMaxStreams small jobs never reach it.
  // A lower bound that keeps memory small under a steady overload. No job counts for more than a
  // quarter of it.
  size_t backlog_bytes = size_t{24} << 20;
  // Of the job whose turn is next. With a slow model the bounds above would hold minutes of work.
  absl::Duration max_wait = absl::Milliseconds(500);
  // Takes its place for `overload_memory` after each refusal. A burst may wait, but under a lasting
  // overload waiting gains nothing, and the backlog would outlast the load.
  absl::Duration max_wait_in_overload = absl::Milliseconds(25);
  absl::Duration overload_memory = absl::Seconds(1);
  // A larger batch costs less an event, and holds up the calls behind it for longer.
  int batch_events = 64;
  size_t batch_bytes = size_t{1} << 20;  // Of one job, by the average size of its events.
};

// Jobs waiting for workers. A batch is whatever is waiting, so it never waits to fill. A large job
// is handed out a slice at a time, in turn with the others: it holds up nobody, and every worker
// can help with it. For each batch a worker calls Take(), Release() and Complete(). Thread-safe.
class ScoringQueue {
 public:
  struct Entry {
    ScoreJob job;
    absl::Time submitted;
    size_t bytes = 0;
    // The rest is the queue's own.
    absl::Time last_turn = submitted;
    int next = 0;  // The first event that no slice has had.
    int open_slices = 0;
    absl::Status status;
  };

  // Events [begin, end) of a job. If the job has failed it is empty, and only needs completing.
  struct Slice {
    std::shared_ptr<Entry> entry;
    int begin = 0;
    int end = 0;
  };

  explicit ScoringQueue(const QueueOptions& options) : options_(options) {}

  // Unavailable if the queue is full or closed. An empty lane takes a job of any size.
  absl::Status Submit(ScoreJob job, absl::Time now);

  // Fails if a call of that size is sure to be refused, so that it need not even be read.
  absl::Status CheckRoomForCall(size_t wire_bytes, absl::Time now);

  // Overwrites `batch`, with nothing if no job is waiting. `room` raises `batch_events`.
  void Take(absl::Time now, std::vector<Slice>& batch, int room = 0);

  // Says that the batch's events have advanced their histories. Only now may the next slice of each
  // job be taken, which keeps its events in order while the model runs on several at once. Returns
  // whether anything is waiting.
  bool Release(std::span<const Slice> batch);

  // Says that the batch's results are written, or why not. Leaves in `batch` one slice of each job
  // that is thereby over, and whose `done` is now due.
  void Complete(const absl::Status& status, std::vector<Slice>& batch);

  // Has Submit() fail with `why`, until this is called with OK.
  void Refuse(absl::Status why);

  // Refuses new jobs, and fails those that are still waiting at `deadline`.
  void Close(absl::Time deadline);

  // Of the jobs that are waiting or being scored.
  size_t events() const;

 private:
  struct Lane {
    std::deque<std::shared_ptr<Entry>> waiting;
    // Of its jobs that are waiting or being scored.
    size_t events = 0;
    size_t bytes = 0;
    size_t backlog = 0;
    absl::Time last_refusal = absl::InfinitePast();
  };

  Lane& LaneOf(size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return lanes_[bytes > options_.small_job_bytes ? 1 : 0];
  }
  absl::Status Admit(ScoreJob::Sender sender, size_t events, size_t bytes, absl::Time now)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool HasRoomForCall(const Lane& lane, size_t events, size_t bytes, absl::Time now) const;
  size_t BacklogShare(size_t bytes) const;

  const QueueOptions options_;

  mutable Mutex mutex_;  // Also guards the queue's own part of each entry.
  std::array<Lane, 2> lanes_ ABSL_GUARDED_BY(mutex_);
  size_t turn_ ABSL_GUARDED_BY(mutex_) = 0;  // The lane that gave the last batch.
  absl::Status refusal_ ABSL_GUARDED_BY(mutex_);
  absl::Time closes_ ABSL_GUARDED_BY(mutex_) = absl::InfiniteFuture();
};

// What callers are told once the server has begun to stop.
absl::Status ShuttingDownError();

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SCORING_SCORING_QUEUE_H_
