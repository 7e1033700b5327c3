#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_CARD_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_CARD_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "engine/backend/ascend/card/session.h"
#include "engine/backend/backend.h"
#include "engine/base/mutex.h"

namespace sparsecore::ascend {

// One card, kept in service. A thread of its own, the keeper, opens a Session and makes the models
// on it match those that are wanted. When the session fails it resets the card, backs off, and
// starts again. It also runs errands, such as the steps of a training. No caller's thread ever
// enters CANN. Thread-safe.
class Card {
 public:
  // `announce` is called, one call at a time and in order, when the card fails, fails again or
  // comes back. It may be on the thread of any caller.
  Card(const cann::Library& cann, int id, const Options& options, Devices::Watcher announce);
  // Ends the process if a thread stays stuck inside CANN, since nothing can then be freed safely.
  ~Card();

  // The next three wait for the keeper. If it is stuck, they take the card out of service.

  // Waits for the first attempt to open it.
  absl::Status AwaitStart();

  // Fails if the card refuses the model, or fails while checking it; Remove() it all the same. A
  // card that is out of service takes it, and checks it, before it comes back.
  absl::Status Add(const std::shared_ptr<const CardModel>& model);
  // No Score() of it may be under way.
  void Remove(const std::shared_ptr<const CardModel>& model);

  // A failure takes the card out of service.
  absl::Status Score(const CardModel& model, std::vector<Tile> tiles, std::span<float> logits);

  // Has the keeper call `errand`, and waits. Unavailable takes the card out of service. The errand
  // must own all that it touches, since the wait ends if the keeper is stuck.
  using Errand = std::function<absl::Status(Session&)>;
  absl::Status Run(Errand errand);
  void CountTrainingStep();

  bool in_service() const { return in_service_; }
  size_t backlog() const { return backlog_; }  // Events in Score().
  DeviceState state() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct PendingErrand {
    Errand errand;
    std::optional<absl::Status> result;
  };

  void Keep();
  absl::StatusOr<std::unique_ptr<Session>> OpenSession(int id);
  // Each of these releases the lock while it does anything slow.
  void Tend(Session& session, MutexLock& lock) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool EvictOne(Session& session) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<bool> InstallOne(Session& session) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool RunOneErrand(Session& session) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Announce() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Fail(const absl::Status& why) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Waits until `done`, which is called with the lock held. Returns false if `deadline` passed.
  bool Await(MutexLock& lock, Clock::time_point deadline, absl::FunctionRef<bool()> done)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status AwaitKeeper(MutexLock& lock, Clock::time_point since, absl::FunctionRef<bool()> done)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const cann::Library& cann_;
  const Options options_;
  const Devices::Watcher announce_;
  const Clock::time_point created_ = Clock::now();
  std::atomic<size_t> backlog_ = 0;
  absl::StatusOr<GatherKernel*> kernel_;  // The keeper's own. Once refused, it stays so.

  mutable Mutex mutex_;
  CondVar changed_;
  // With why it was refused.
  std::map<std::shared_ptr<const CardModel>, absl::Status> wanted_ ABSL_GUARDED_BY(mutex_);
  // Only the keeper changes it.
  std::map<const CardModel*, Resident*> residents_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::shared_ptr<PendingErrand>> errands_ ABSL_GUARDED_BY(mutex_);
  // Null while out of service.
  std::shared_ptr<WorkQueue> queue_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> in_service_ = false;  // The same, for readers without the lock.
  // Its `batches` are those of earlier queues.
  DeviceState state_ ABSL_GUARDED_BY(mutex_);
  absl::Time serving_since_ ABSL_GUARDED_BY(mutex_);
  // Being installed, since a time when the card served.
  const CardModel* being_checked_ ABSL_GUARDED_BY(mutex_) = nullptr;
  // Yet to be announced, or, the first, being announced.
  std::deque<DeviceState> news_ ABSL_GUARDED_BY(mutex_);
  bool started_ ABSL_GUARDED_BY(mutex_) = false;
  bool closing_ ABSL_GUARDED_BY(mutex_) = false;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;

  std::thread keeper_;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_CARD_H_
