#include "engine/backend/ascend/card/card.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "engine/base/status.h"

namespace sparsecore::ascend {

Card::Card(const cann::Library& cann, int id, const Options& options, Devices::Watcher announce)
    : cann_(cann),
      options_(options),
      announce_(std::move(announce)),
      kernel_(cann::LoadGatherKernel(options.kernel_library)),
      state_{.id = id},
      keeper_([this] { Keep(); }) {}

Card::~Card() {
  MutexLock lock(mutex_);
  closing_ = true;
  changed_.NotifyAll();
  if (!Await(lock, Clock::now() + ToChronoNanoseconds(options_.close_limit()),
             [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return closed_; })) {
    std::fflush(stdout);
    std::fprintf(stderr,
                 "sparsecore: Ascend card %d is stuck inside CANN, so the process ends without "
                 "closing it; check `npu-smi info`, or use --backend cpu\n",
                 state_.id);
    std::_Exit(EXIT_FAILURE);
  }
  lock.Unlock();
  keeper_.join();
}

bool Card::Await(MutexLock& lock, Clock::time_point deadline, absl::FunctionRef<bool()> done) {
  while (!done()) {
    if (!changed_.WaitUntil(lock, deadline)) return done();
  }
  return true;
}

absl::Status Card::AwaitKeeper(MutexLock& lock, Clock::time_point since,
                               absl::FunctionRef<bool()> done) {
  const absl::Duration limit = options_.keeper_limit();
  if (Await(lock, since + ToChronoNanoseconds(limit), done)) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("the card has been stuck inside CANN for ", absl::FormatDuration(limit)));
}

absl::Status Card::AwaitStart() {
  MutexLock lock(mutex_);
  const absl::Status waited =
      AwaitKeeper(lock, created_, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return started_; });
  if (!waited.ok()) Fail(waited);
  return state_.health;
}

absl::Status Card::Add(const std::shared_ptr<const CardModel>& model) {
  MutexLock lock(mutex_);
  absl::Status& refusal = wanted_[model];
  changed_.NotifyAll();
  // Wait for the model's check even if a batch fails first, since the check may be the cause.
  const absl::Status waited =
      AwaitKeeper(lock, Clock::now(), [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return residents_.contains(model.get()) || !refusal.ok() ||
               (!in_service_ && being_checked_ != model.get());
      });
  refusal.Update(waited);
  if (!waited.ok()) Fail(waited);
  return refusal;
}

void Card::Remove(const std::shared_ptr<const CardModel>& model) {
  MutexLock lock(mutex_);
  wanted_.erase(model);
  changed_.NotifyAll();
  const absl::Status waited =
      AwaitKeeper(lock, Clock::now(), [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return !in_service_ || !residents_.contains(model.get());
      });
  if (!waited.ok()) Fail(waited);
}

absl::Status Card::Score(const CardModel& model, std::vector<Tile> tiles, std::span<float> logits) {
  MutexLock lock(mutex_);
  const std::shared_ptr<WorkQueue> queue = queue_;
  if (queue == nullptr) return absl::UnavailableError("the card is out of service");
  Resident& resident = *residents_.at(&model);
  backlog_ += logits.size();
  lock.Unlock();
  absl::Status status =
      queue->Run({&resident, model.limit, std::move(tiles)}, logits, options_.patience);
  lock.Lock();
  backlog_ -= logits.size();
  if (status.ok()) {
    state_.events += logits.size();
  } else if (queue == queue_) {
    Fail(status);
  }
  return status;
}

absl::Status Card::Run(Errand errand) {
  const auto pending = std::make_shared<PendingErrand>(PendingErrand{std::move(errand)});
  MutexLock lock(mutex_);
  if (!in_service_) return absl::UnavailableError("the card is out of service");
  errands_.push_back(pending);
  changed_.NotifyAll();
  const absl::Status waited =
      AwaitKeeper(lock, Clock::now(), [&] { return pending->result.has_value(); });
  if (!waited.ok()) Fail(waited);
  return pending->result.value_or(waited);
}

void Card::CountTrainingStep() {
  const MutexLock lock(mutex_);
  ++state_.training_steps;
}

DeviceState Card::state() const {
  const MutexLock lock(mutex_);
  DeviceState state = state_;
  if (queue_ != nullptr) state.batches += queue_->batches();
  return state;
}

void Card::Keep() {
  MutexLock lock(mutex_);
  const int id = state_.id;
  for (absl::Duration pause; !closing_; ++state_.retries) {
    serving_since_ = absl::InfiniteFuture();
    lock.Unlock();
    auto session = OpenSession(id);
    lock.Lock();
    state_.gather = kernel_.ok()
                        ? "our kernel"
                        : absl::StrCat("aclnn, not our kernel: ", kernel_.status().message());
    if (session.ok()) {
      Tend(**session, lock);
    } else {
      Fail(session.status());
    }
    residents_.clear();
    state_.model_bytes = 0;
    if (session.ok()) {
      const absl::Status failure = state_.health;
      lock.Unlock();
      (*session)->Stop(failure);
      session->reset();
      lock.Lock();
    }
    pause = options_.back_off.After(pause, absl::Now() - serving_since_);
    Await(lock, Clock::now() + ToChronoNanoseconds(pause),
          [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return closing_; });
  }
  closed_ = true;
  changed_.NotifyAll();
}

absl::StatusOr<std::unique_ptr<Session>> Card::OpenSession(int id) {
  const bool had_kernel = kernel_.ok();
  auto session = Session::Open(cann_, id, options_, kernel_);
  if (session.ok() || kernel_.ok() == had_kernel) return session;
  return Session::Open(cann_, id, options_, kernel_);  // Our kernel was what failed.
}

// Returns when the session has failed, or the card is closing.
void Card::Tend(Session& session, MutexLock& lock) {
  bool served = false;
  while (!closing_ && served == in_service_) {
    if (EvictOne(session)) continue;
    const absl::StatusOr<bool> installed = InstallOne(session);
    if (served != in_service_) return;  // A caller has found it failed meanwhile.
    if (!installed.ok()) return Fail(installed.status());
    if (*installed || RunOneErrand(session)) continue;
    if (served) {
      changed_.Wait(lock);
      continue;
    }
    queue_ = session.queue();
    in_service_ = served = started_ = true;
    serving_since_ = absl::Now();
    changed_.NotifyAll();
    if (!std::exchange(state_.health, absl::OkStatus()).ok()) Announce();
  }
}

bool Card::EvictOne(Session& session) {
  const auto unwanted = std::ranges::find_if(
      residents_, [&](const auto& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return !wanted_.contains(entry.second->model);
      });
  if (unwanted == residents_.end()) return false;
  state_.model_bytes -= unwanted->second->bytes;
  mutex_.Unlock();
  session.Evict(unwanted->second);
  mutex_.Lock();
  residents_.erase(unwanted);
  changed_.NotifyAll();
  return true;
}

// Fails if the card can't serve. That includes refusing a model that is already in use elsewhere.
absl::StatusOr<bool> Card::InstallOne(Session& session) {
  const auto missing =
      std::ranges::find_if(wanted_, [&](const auto& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return entry.second.ok() && !residents_.contains(entry.first.get());
      });
  if (missing == wanted_.end()) return false;
  const std::shared_ptr<const CardModel> model = missing->first;
  const bool being_checked = in_service_;
  if (being_checked) being_checked_ = model.get();
  mutex_.Unlock();
  const absl::StatusOr<Resident*> resident = session.Install(model);
  mutex_.Lock();
  being_checked_ = nullptr;
  changed_.NotifyAll();
  if (resident.ok()) {
    residents_[model.get()] = *resident;
    state_.model_bytes += (*resident)->bytes;
    return true;
  }
  // The entry is gone if Add() has timed out.
  if (const auto entry = wanted_.find(model); being_checked && entry != wanted_.end()) {
    entry->second.Update(resident.status());
  }
  if (absl::IsUnavailable(resident.status()) || !in_service_) return resident.status();
  return true;
}

bool Card::RunOneErrand(Session& session) {
  if (errands_.empty()) return false;
  const std::shared_ptr<PendingErrand> pending = std::move(errands_.front());
  errands_.pop_front();
  mutex_.Unlock();
  const absl::Status status = pending->errand(session);
  mutex_.Lock();
  pending->result = status;
  changed_.NotifyAll();
  if (absl::IsUnavailable(status) && in_service_) Fail(status);
  return true;
}

// A thread that finds another announcing leaves its news to that one.
void Card::Announce() {
  news_.push_back(state_);
  if (news_.size() > 1) return;
  for (; !news_.empty(); news_.pop_front()) {
    const DeviceState state = news_.front();
    mutex_.Unlock();
    announce_(state);
    mutex_.Lock();
  }
}

void Card::Fail(const absl::Status& why) {
  if (state_.health.ok()) ++state_.faults;
  state_.health = why;
  if (queue_ != nullptr) {
    queue_->Close(why);
    state_.batches += std::exchange(queue_, nullptr)->batches();
  }
  for (const auto& pending : std::exchange(errands_, {})) pending->result = why;
  in_service_ = false;
  started_ = true;
  changed_.NotifyAll();
  Announce();
}

}  // namespace sparsecore::ascend
