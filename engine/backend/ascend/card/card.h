#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_CARD_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_CARD_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "engine/backend/ascend/card/session.h"
#include "engine/backend/devices.h"

namespace sparsecore::ascend {

// One card, kept in service. A thread of its own, the keeper, opens a Session and makes the models
// on it match those that are wanted. When the session fails it resets the card, backs off, and
// starts again. No caller's thread ever enters CANN. Thread-safe.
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
  absl::Status Score(const CardModel& model, std::vector<GatheredEvent> events,
                     std::span<float> logits);

  bool in_service() const { return in_service_; }
  size_t backlog() const { return backlog_; }  // Events in Score().
  DeviceState state() const;

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Clock = std::chrono::steady_clock;

  void Keep();
  // These need the lock. Those that take it let go of it for what is slow.
  void Tend(Session& session, Lock& lock);
  bool EvictOne(Session& session, Lock& lock);
  absl::StatusOr<bool> InstallOne(Session& session, Lock& lock);
  template <typename Done>
  absl::Status AwaitKeeper(Lock& lock, Clock::time_point since, const Done& done);
  void Announce(Lock& lock);
  void Fail(const absl::Status& why, Lock& lock);

  const cann::Library& cann_;
  const Options options_;
  const Devices::Watcher announce_;
  const Clock::time_point created_ = Clock::now();
  std::atomic<size_t> backlog_ = 0;

  mutable std::mutex mutex_;  // Guards what follows.
  std::condition_variable changed_;
  std::map<std::shared_ptr<const CardModel>, absl::Status> wanted_;  // With why it was refused.
  std::map<const CardModel*, Resident*> residents_;                  // Only the keeper changes it.
  std::shared_ptr<WorkQueue> queue_;                                 // Null while out of service.
  std::atomic<bool> in_service_ = false;  // The same, for readers without the lock.
  DeviceState state_;                     // Its `batches` are those of earlier queues.
  absl::Time serving_since_;
  const CardModel* on_trial_ = nullptr;  // Being installed, since a time when the card served.
  std::deque<DeviceState> news_;         // Yet to be announced, or, the first, being announced.
  bool started_ = false;
  bool closing_ = false;
  bool closed_ = false;

  std::thread keeper_;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_CARD_H_
