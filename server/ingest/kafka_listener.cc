#include "server/ingest/kafka_listener.h"

#include <functional>
#include <utility>

#include "absl/time/clock.h"
#include "engine/base/status.h"
#include "server/base/metric_page.h"
#include "server/base/time.h"
#include "server/ingest/intake.h"

namespace sparsecore {
namespace {

uint32_t FeedOf(int32_t partition) { return static_cast<uint32_t>(partition) + 1; }

Envelope EnvelopeOf(const KafkaMessage& message, absl::string_view topic) {
  // The shortest time for which a session is awaited.
  constexpr absl::Duration kOpenSessions = absl::Minutes(15);
  return {
      .sender = std::string(message.key.empty() ? topic : message.key.substr(0, kMaxSourceBytes)),
      .sender_is_address = false,
      .feed = {FeedOf(message.partition), message.time < message.joined + kOpenSessions}};
}

}  // namespace

absl::Status KafkaListener::Start() {
  if (options_.topic.empty()) return absl::OkStatus();
  // After a crash, the saved state knows partitions that others have been reading since.
  workers_.context().live_history.Forget([](uint32_t feed) { return feed != 0; });
  const auto on_revoke = [this] {
    lot_.clear();
    lot_is_scored_ = false;
    CommitWhatIsSafe();
  };
  SC_ASSIGN_OR_RETURN(consumer_,
                      KafkaConsumer::Join(cluster_, options_.topic, options_.group,
                                          {[this] { task_.Wake(); }, on_revoke,
                                           std::bind_front(&KafkaListener::LosePartition, this)}));
  task_.Start([this](const std::stop_token&) { return Step(); });
  return absl::OkStatus();
}

absl::Duration KafkaListener::Step() {
  constexpr absl::Duration kBetweenCommits = absl::Milliseconds(500);
  consumer_->Serve();
  const uint64_t before = scored_ + rejected_;
  const absl::Status status = DealWithLot();
  outages_.Note(status);
  paused_ = !status.ok();
  if (const absl::Time now = SteadyNow(); now >= next_commit_) {
    next_commit_ = now + kBetweenCommits;
    CommitWhatIsSafe();
    const KafkaConsumer::Stats stats = consumer_->stats();
    const MutexLock lock(mutex_);
    stats_ = stats;
  }
  return status.ok() && scored_ + rejected_ > before ? absl::ZeroDuration()
                                                     : absl::Milliseconds(100);
}

absl::Status KafkaListener::DealWithLot() {
  // A lot that alerts waits for the disk once, so larger ones get through a backlog sooner.
  constexpr size_t kLotMessages = 4096;
  constexpr size_t kLotBytes = size_t{4} << 20;
  if (lot_.empty()) {
    if (alerts_.HasTooManyUnsafeFindings()) {
      return absl::UnavailableError("too many findings wait to be sent on");
    }
    consumer_->Take(kLotMessages, kLotBytes, lot_);
  }
  if (!lot_is_scored_) SC_RETURN_IF_ERROR(ScoreLot());
  lot_is_scored_ = !lot_.empty();
  if (awaits_disk_ && !alerts_.Sync()) return absl::UnavailableError("its alerts can't be stored");
  awaits_disk_ = lot_is_scored_ = false;
  lot_.clear();

  const uint64_t last_finding = alerts_.log().last();
  if (checkpoints_.empty() || checkpoints_.back().last_finding != last_finding) {
    checkpoints_.push_back({last_finding});
  }
  checkpoints_.back().offsets = consumer_->Done();
  return absl::OkStatus();
}

absl::Status KafkaListener::ScoreLot() {
  // After alerts were dropped, scoring the lot again before the disk is back would only drop more.
  if (awaits_disk_ && !alerts_.Sync()) return absl::UnavailableError("its alerts can't be stored");
  const uint64_t dropped = alerts_.dropped();
  Intake intake(workers_);
  v1::Event event;
  for (const KafkaMessage& message : lot_) {
    if (message.value.empty()) {
      intake.Reject("the message is empty");
      continue;
    }
    event.set_message(message.value.data(), message.value.size());
    SC_RETURN_IF_ERROR(intake.Add(event, EnvelopeOf(message, options_.topic)));
  }
  SC_RETURN_IF_ERROR(intake.Finish());
  awaits_disk_ = intake.alerted();
  if (awaits_disk_ && alerts_.dropped() != dropped) {
    return absl::UnavailableError("the disk has stalled");
  }
  scored_ += intake.scored();
  rejected_ += intake.rejected();
  return absl::OkStatus();
}

void KafkaListener::CommitWhatIsSafe() {
  for (const uint64_t safe = alerts_.LastSafeFinding();
       !checkpoints_.empty() && checkpoints_.front().last_finding <= safe;
       checkpoints_.pop_front()) {
    safe_ = std::move(checkpoints_.front().offsets);
  }
  consumer_->Commit(safe_);
}

void KafkaListener::LosePartition(int32_t partition) {
  workers_.context().live_history.Forget([=](uint32_t feed) { return feed == FeedOf(partition); });
  // If it comes back, these would set its offset back.
  safe_.erase(partition);
  for (Checkpoint& checkpoint : checkpoints_) checkpoint.offsets.erase(partition);
}

void KafkaListener::Drain(absl::Time deadline) {
  if (consumer_ == nullptr) return;
  task_.Stop();
  // Half of the time is for the last findings to get out, so that their events are not read again.
  const absl::Duration half = (deadline - workers_.context().clock()) / 2;
  for (const absl::Time end = SteadyNow() + half;
       alerts_.LastSafeFinding() < alerts_.log().last() && SteadyNow() < end;) {
    absl::SleepFor(absl::Milliseconds(10));
  }
  consumer_->Leave(SteadyNow() + half);
  lot_.clear();
  consumer_.reset();
}

void KafkaListener::AddMetrics(MetricPage& page) const {
  page.Family("kafka_messages_total", "Messages read from Kafka.")
      .Value(scored_.load(), {{"outcome", "scored"}})
      .Value(rejected_.load(), {{"outcome", "rejected"}});
  page.Family("kafka_paused", "1 while reading waits for the model, the disk or an output.")
      .Value(paused_ ? 1 : 0);
  const MutexLock lock(mutex_);
  page.Family("kafka_lag_messages",
              "Messages after the committed offsets of this server's partitions.")
      .Value(stats_.lag);
  page.Family("kafka_partitions", "Partitions that this server reads.").Value(stats_.partitions);
  page.Family("kafka_rebalances_total", "Times that it was given partitions.")
      .Value(stats_.rebalances);
  page.Family("kafka_errors_total", "Failures to connect, fetch or commit.").Value(stats_.errors);
}

}  // namespace sparsecore
