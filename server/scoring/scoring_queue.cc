#include "server/scoring/scoring_queue.h"

#include <algorithm>
#include <utility>

#include "engine/base/status.h"

namespace sparsecore {
namespace {

constexpr size_t kOpenCallBytes = size_t{16} << 10;

// About what a waiting request takes in memory. Its size on the wire would let small calls and
// small events look free.
size_t HeldBytes(const WireRequest& request) {
  constexpr size_t kResultBytes = 160;
  size_t bytes = kOpenCallBytes;
  for (const absl::string_view event : request.events) bytes += event.size() + kResultBytes;
  return bytes;
}

int EventCount(const ScoringQueue::Entry& entry) { return entry.job.request->size(); }

}  // namespace

absl::Status ShuttingDownError() {
  return absl::UnavailableError("the server is shutting down; send the events again later");
}

size_t ScoringQueue::BacklogShare(size_t bytes) const {
  return std::min(bytes, options_.backlog_bytes / 4);
}

bool ScoringQueue::HasRoomForCall(const Lane& lane, size_t events, size_t bytes,
                                  absl::Time now) const {
  const bool in_overload = now - lane.last_refusal < options_.overload_memory;
  const bool late = !lane.waiting.empty() &&
                    now - lane.waiting.front()->last_turn >
                        (in_overload ? options_.max_wait_in_overload : options_.max_wait);
  return !late && lane.events + events <= options_.max_events &&
         lane.bytes + bytes <= options_.max_bytes &&
         lane.backlog + BacklogShare(bytes) <= options_.backlog_bytes;
}

absl::Status ScoringQueue::Admit(ScoreJob::Sender sender, size_t events, size_t bytes,
                                 absl::Time now) {
  if (closes_ != absl::InfiniteFuture()) return ShuttingDownError();
  if (!refusal_.ok()) return refusal_;
  Lane& lane = LaneOf(bytes);
  if (lane.bytes == 0 || sender == ScoreJob::kIntake) return absl::OkStatus();
  if (sender == ScoreJob::kStream ? lane.bytes + bytes <= options_.max_stream_bytes
                                  : HasRoomForCall(lane, events, bytes, now)) {
    return absl::OkStatus();
  }
  lane.last_refusal = now;
  return absl::UnavailableError(
      "the scoring queue is full and none of these events was scored; send them again shortly");
}

absl::Status ScoringQueue::CheckRoomForCall(size_t wire_bytes, absl::Time now) {
  const MutexLock lock(mutex_);
  return Admit(ScoreJob::kCall, /*events=*/1, kOpenCallBytes + wire_bytes, now);
}

absl::Status ScoringQueue::Submit(ScoreJob job, absl::Time now) {
  const int events = job.request->size();
  const size_t bytes = HeldBytes(*job.request);
  // Workers write to their own results at the same time, so all must exist beforehand.
  job.response->clear_results();
  for (int index = 0; index < events; ++index) job.response->add_results();
  auto entry =
      std::make_shared<Entry>(Entry{.job = std::move(job), .submitted = now, .bytes = bytes});

  const MutexLock lock(mutex_);
  SC_RETURN_IF_ERROR(Admit(entry->job.sender, events, bytes, now));
  Lane& lane = LaneOf(bytes);
  lane.events += events;
  lane.bytes += bytes;
  lane.backlog += BacklogShare(bytes);
  lane.waiting.push_back(std::move(entry));
  return absl::OkStatus();
}

void ScoringQueue::Take(absl::Time now, std::vector<Slice>& batch, int room) {
  batch.clear();
  const MutexLock lock(mutex_);
  if (!lanes_[1 - turn_].waiting.empty()) turn_ = 1 - turn_;
  auto& waiting = lanes_[turn_].waiting;
  for (room = std::max(room, options_.batch_events); room > 0 && !waiting.empty();
       waiting.pop_front()) {
    Entry& entry = *waiting.front();
    if (now >= entry.job.deadline) {
      entry.status.Update(absl::DeadlineExceededError("the deadline passed in the scoring queue"));
    }
    if (now >= closes_) entry.status.Update(ShuttingDownError());

    const int begin = entry.next;
    // So that a batch of large events takes about as long as any other.
    const size_t fit = 1 + options_.batch_bytes * EventCount(entry) / entry.bytes;
    const int wanted = static_cast<int>(std::min<size_t>(fit, EventCount(entry) - begin));
    const int taken = entry.status.ok() ? std::min(room, wanted) : 0;
    entry.next = entry.status.ok() ? begin + taken : EventCount(entry);
    entry.last_turn = now;
    ++entry.open_slices;
    room = std::cmp_equal(taken, fit) ? 0 : room - taken;
    batch.push_back({std::move(waiting.front()), begin, begin + taken});
  }
}

bool ScoringQueue::Release(std::span<const Slice> batch) {
  const MutexLock lock(mutex_);
  for (const Slice& slice : batch) {
    if (slice.entry->next < EventCount(*slice.entry)) {
      LaneOf(slice.entry->bytes).waiting.push_back(slice.entry);
    }
  }
  return !lanes_[0].waiting.empty() || !lanes_[1].waiting.empty();
}

void ScoringQueue::Complete(const absl::Status& status, std::vector<Slice>& batch) {
  const MutexLock lock(mutex_);
  std::erase_if(batch, [&](const Slice& slice) {
    mutex_.AssertHeld();
    Entry& entry = *slice.entry;
    entry.status.Update(status);
    if (--entry.open_slices > 0 || entry.next < EventCount(entry)) return true;
    Lane& lane = LaneOf(entry.bytes);
    lane.events -= EventCount(entry);
    lane.bytes -= entry.bytes;
    lane.backlog -= BacklogShare(entry.bytes);
    return false;
  });
}

void ScoringQueue::Refuse(absl::Status why) {
  const MutexLock lock(mutex_);
  refusal_ = std::move(why);
}

void ScoringQueue::Close(absl::Time deadline) {
  const MutexLock lock(mutex_);
  closes_ = deadline;
}

size_t ScoringQueue::events() const {
  const MutexLock lock(mutex_);
  return lanes_[0].events + lanes_[1].events;
}

}  // namespace sparsecore
