#include "server/journal/alert_writer.h"

#include <chrono>
#include <utility>

#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

// How often alerts are aged when none comes, and a failed write is tried again.
constexpr std::chrono::seconds kIdleRound(1);
// Each write is synced, so a storm of alerts is gathered into a few writes a second.
constexpr std::chrono::milliseconds kGathering(20);

}  // namespace

AlertWriter::AlertWriter(AlertStore& store, const JournalOptions& options,
                         std::function<absl::Time()> clock)
    : store_(store), options_(options), clock_(std::move(clock)) {}

AlertWriter::~AlertWriter() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_.notify_one();
  thread_.join();
  if (const uint64_t lost = accepted_ - stats_.alerts_written; lost > 0) {
    spdlog::warn("{} alerts could not be stored, so feedback can't name them by id", lost);
  }
}

void AlertWriter::Add(const ScoredBatch& batch) {
  std::unique_lock lock(mutex_, std::defer_lock);
  for (size_t index = 0; index < batch.size(); ++index) {
    const PackedEvent event = batch[index];
    if (!event.outcome.alert) continue;
    if (!lock) lock.lock();
    if (waiting_.byte_size() >= options_.pending_bytes) {
      ++stats_.alerts_dropped;
      continue;
    }
    if (waiting_.empty()) work_.notify_one();
    waiting_.Add(event);
    ++accepted_;
  }
}

void AlertWriter::Flush() {
  std::unique_lock lock(mutex_);
  const uint64_t target = accepted_;
  progress_.wait(lock, [&] { return failing_ || stats_.alerts_written >= target; });
}

JournalStats AlertWriter::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

void AlertWriter::Run() {
  std::unique_lock lock(mutex_);
  while (true) {
    const bool last = stopping_;
    if (writing_.empty()) std::swap(writing_, waiting_);
    lock.unlock();
    Write();
    lock.lock();
    if (last && (failing_ || waiting_.empty())) return;
    work_.wait_for(lock, kGathering, [this] { return stopping_; });
    work_.wait_for(lock, kIdleRound,
                   [this] { return stopping_ || (!failing_ && !waiting_.empty()); });
  }
}

void AlertWriter::Write() {
  const absl::Status appended = store_.Append(writing_);
  const absl::Time cutoff = clock_() - absl::Hours(24) * options_.alert_days;
  const absl::Status status =
      appended.ok() ? store_.Trim(cutoff, options_.alert_bytes()) : appended;
  const absl::StatusOr<uint64_t> bytes = store_.Bytes();
  outage_.Note(status);

  const std::lock_guard lock(mutex_);
  failing_ = !appended.ok();
  if (!status.ok()) ++stats_.failed_writes;
  if (bytes.ok()) stats_.alert_bytes = *bytes;
  if (appended.ok()) {
    stats_.alerts_written += writing_.size();
    writing_.Clear();
  }
  progress_.notify_all();
}

}  // namespace sparsecore
