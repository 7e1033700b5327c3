#include "engine/backend/ascend/card/card.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "engine/base/status.h"

namespace sparsecore::ascend {
namespace {

template <typename Work>
auto Unlocked(std::unique_lock<std::mutex>& lock, const Work& work) {
  struct Relock {
    ~Relock() { lock.lock(); }
    std::unique_lock<std::mutex>& lock;
  };
  lock.unlock();
  const Relock relock{lock};
  return work();
}

}  // namespace

Card::Card(const cann::Library& cann, int id, const Options& options, Devices::Watcher announce)
    : cann_(cann),
      options_(options),
      announce_(std::move(announce)),
      state_{.id = id},
      keeper_([this] { Keep(); }) {}

Card::~Card() {
  {
    const Lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  keeper_.join();
}

absl::Status Card::AwaitStart() {
  Lock lock(mutex_);
  changed_.wait(lock, [&] { return started_; });
  return state_.health;
}

absl::Status Card::Add(const std::shared_ptr<const CardModel>& model) {
  Lock lock(mutex_);
  const absl::Status& refusal = wanted_[model];
  changed_.notify_all();
  changed_.wait(lock,
                [&] { return !in_service_ || residents_.contains(model.get()) || !refusal.ok(); });
  return refusal;
}

void Card::Remove(const std::shared_ptr<const CardModel>& model) {
  Lock lock(mutex_);
  wanted_.erase(model);
  changed_.notify_all();
  changed_.wait(lock, [&] { return !in_service_ || !residents_.contains(model.get()); });
}

absl::Status Card::Score(const CardModel& model, std::vector<GatheredEvent> events,
                         std::span<float> logits) {
  Lock lock(mutex_);
  const std::shared_ptr<WorkQueue> queue = queue_;
  if (queue == nullptr) return absl::UnavailableError("the card is out of service");
  Resident& resident = *residents_.at(&model);
  backlog_ += logits.size();
  absl::Status status = Unlocked(
      lock, [&] { return queue->Run(resident, std::move(events), logits, options_.patience); });
  backlog_ -= logits.size();
  if (status.ok()) {
    state_.events += logits.size();
  } else if (queue == queue_) {
    Fail(status);
  }
  return status;
}

DeviceState Card::state() const {
  const Lock lock(mutex_);
  DeviceState state = state_;
  if (queue_ != nullptr) state.batches += queue_->batches();
  return state;
}

void Card::Keep() {
  Lock lock(mutex_);
  const int id = state_.id;
  for (absl::Duration pause; !closing_; ++state_.retries) {
    serving_since_ = absl::InfiniteFuture();
    auto session = Unlocked(lock, [&] { return Session::Open(cann_, id, options_); });
    if (session.ok()) {
      Tend(**session, lock);
    } else {
      Fail(session.status());
    }
    residents_.clear();
    state_.model_bytes = 0;
    if (!state_.health.ok()) Announce(lock);
    if (session.ok()) Unlocked(lock, [&] { session->reset(); });
    pause = options_.back_off.After(pause, absl::Now() - serving_since_);
    changed_.wait_for(lock, ToChronoNanoseconds(pause), [&] { return closing_; });
  }
}

// Returns when the session has failed, or the card is closing.
void Card::Tend(Session& session, Lock& lock) {
  bool served = false;
  while (!closing_ && served == in_service_) {
    if (EvictOne(session, lock)) continue;
    const absl::StatusOr<bool> installed = InstallOne(session, lock);
    if (!installed.ok()) return Fail(installed.status());
    if (*installed) continue;
    if (served) {
      changed_.wait(lock);
      continue;
    }
    queue_ = session.queue();
    in_service_ = served = started_ = true;
    serving_since_ = absl::Now();
    changed_.notify_all();
    if (!std::exchange(state_.health, absl::OkStatus()).ok()) Announce(lock);
  }
}

bool Card::EvictOne(Session& session, Lock& lock) {
  const auto unwanted = std::ranges::find_if(
      residents_, [&](const auto& entry) { return !wanted_.contains(entry.second->model); });
  if (unwanted == residents_.end()) return false;
  state_.model_bytes -= unwanted->second->bytes;
  Unlocked(lock, [&] { session.Evict(unwanted->second); });
  residents_.erase(unwanted);
  changed_.notify_all();
  return true;
}

// Fails if the card can't serve. That includes refusing a model that is already in use elsewhere.
absl::StatusOr<bool> Card::InstallOne(Session& session, Lock& lock) {
  const auto missing = std::ranges::find_if(wanted_, [&](const auto& entry) {
    return entry.second.ok() && !residents_.contains(entry.first.get());
  });
  if (missing == wanted_.end()) return false;
  const std::shared_ptr<const CardModel> model = missing->first;
  const absl::StatusOr<Resident*> resident = Unlocked(lock, [&] { return session.Install(model); });
  if (resident.ok()) {
    residents_[model.get()] = *resident;
    state_.model_bytes += (*resident)->bytes;
  } else if (absl::IsUnavailable(resident.status()) || !in_service_) {
    return resident.status();
  } else {
    wanted_.at(model) = resident.status();
  }
  changed_.notify_all();
  return true;
}

void Card::Announce(Lock& lock) {
  Unlocked(lock, [&] { announce_(state()); });
}

void Card::Fail(const absl::Status& why) {
  if (state_.health.ok()) ++state_.faults;
  state_.health = why;
  if (queue_ != nullptr) {
    queue_->Close(why);
    state_.batches += std::exchange(queue_, nullptr)->batches();
  }
  in_service_ = false;
  started_ = true;
  changed_.notify_all();
}

}  // namespace sparsecore::ascend
