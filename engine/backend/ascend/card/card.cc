#include "engine/backend/ascend/card/card.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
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
  Lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
  if (!changed_.wait_for(lock, ToChronoNanoseconds(options_.close_limit()),
                         [&] { return closed_; })) {
    std::fflush(stdout);
    std::fprintf(stderr,
                 "sparsecore: Ascend card %d is stuck inside CANN, so the process ends without "
                 "closing it; check `npu-smi info`, or use --backend cpu\n",
                 state_.id);
    std::_Exit(EXIT_FAILURE);
  }
  lock.unlock();
  keeper_.join();
}

template <typename Done>
absl::Status Card::AwaitKeeper(Lock& lock, Clock::time_point since, const Done& done) {
  const absl::Duration limit = options_.keeper_limit();
  if (changed_.wait_until(lock, since + ToChronoNanoseconds(limit), done)) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("the card has been stuck inside CANN for ", absl::FormatDuration(limit)));
}

absl::Status Card::AwaitStart() {
  Lock lock(mutex_);
  const absl::Status waited = AwaitKeeper(lock, created_, [&] { return started_; });
  if (!waited.ok()) Fail(waited, lock);
  return state_.health;
}

absl::Status Card::Add(const std::shared_ptr<const CardModel>& model) {
  Lock lock(mutex_);
  absl::Status& refusal = wanted_[model];
  changed_.notify_all();
  // A trial is seen through even if a batch fails first, since the trial may be the cause.
  const absl::Status waited = AwaitKeeper(lock, Clock::now(), [&] {
    return residents_.contains(model.get()) || !refusal.ok() ||
           (!in_service_ && on_trial_ != model.get());
  });
  refusal.Update(waited);
  if (!waited.ok()) Fail(waited, lock);
  return refusal;
}

void Card::Remove(const std::shared_ptr<const CardModel>& model) {
  Lock lock(mutex_);
  wanted_.erase(model);
  changed_.notify_all();
  const absl::Status waited = AwaitKeeper(
      lock, Clock::now(), [&] { return !in_service_ || !residents_.contains(model.get()); });
  if (!waited.ok()) Fail(waited, lock);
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
    Fail(status, lock);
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
      Fail(session.status(), lock);
    }
    residents_.clear();
    state_.model_bytes = 0;
    if (session.ok()) Unlocked(lock, [&] { session->reset(); });
    pause = options_.back_off.After(pause, absl::Now() - serving_since_);
    changed_.wait_for(lock, ToChronoNanoseconds(pause), [&] { return closing_; });
  }
  closed_ = true;
  changed_.notify_all();
}

// Returns when the session has failed, or the card is closing.
void Card::Tend(Session& session, Lock& lock) {
  bool served = false;
  while (!closing_ && served == in_service_) {
    if (EvictOne(session, lock)) continue;
    const absl::StatusOr<bool> installed = InstallOne(session, lock);
    if (served != in_service_) return;  // A caller has found it failed meanwhile.
    if (!installed.ok()) return Fail(installed.status(), lock);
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
  const bool on_trial = in_service_;
  if (on_trial) on_trial_ = model.get();
  const absl::StatusOr<Resident*> resident = Unlocked(lock, [&] { return session.Install(model); });
  on_trial_ = nullptr;
  changed_.notify_all();
  if (resident.ok()) {
    residents_[model.get()] = *resident;
    state_.model_bytes += (*resident)->bytes;
    return true;
  }
  // The entry is gone if Add() has tired of waiting.
  if (const auto entry = wanted_.find(model); on_trial && entry != wanted_.end()) {
    entry->second.Update(resident.status());
  }
  if (absl::IsUnavailable(resident.status()) || !in_service_) return resident.status();
  return true;
}

// A thread that finds another announcing leaves its news to that one.
void Card::Announce(Lock& lock) {
  news_.push_back(state_);
  if (news_.size() > 1) return;
  for (; !news_.empty(); news_.pop_front()) {
    Unlocked(lock, [this, state = news_.front()] { announce_(state); });
  }
}

void Card::Fail(const absl::Status& why, Lock& lock) {
  if (state_.health.ok()) ++state_.faults;
  state_.health = why;
  if (queue_ != nullptr) {
    queue_->Close(why);
    state_.batches += std::exchange(queue_, nullptr)->batches();
  }
  in_service_ = false;
  started_ = true;
  changed_.notify_all();
  Announce(lock);
}

}  // namespace sparsecore::ascend
