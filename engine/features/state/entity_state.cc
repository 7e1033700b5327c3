#include "engine/features/state/entity_state.h"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "engine/base/hash.h"
#include "engine/features/state/level_tracker.h"
#include "engine/features/state/rate_tracker.h"
#include "engine/features/state/session_tracker.h"
#include "engine/features/state/stream_tracker.h"

namespace sparsecore {

struct EntityState::Trackers {
  static constexpr double kEventsAnIdleSecondIsWorth = 1000;

  template <typename Visit>
  void ForEachTable(const Visit& visit) {
    rates.ForEachTable(visit);
    levels.ForEachTable(visit);
    sessions.ForEachTable(visit);
    streams.ForEachTable(visit);
  }

  template <typename Visit>
  void ForEachSession(const Visit& visit) {
    sessions.ForEachTable([&](StateTable<Session>& table) { table.ForEach(visit); });
  }
  std::atomic<double>& live_clock() { return streams.Of(0).clock; }

  RateTracker rates{kMaxBytes * 13 / 32};
  StreamTracker streams{kMaxBytes / 32};
  LevelTracker levels{kMaxBytes / 4 - (size_t{128} << 10)};
  SessionTracker sessions{kMaxBytes * 5 / 16};
  std::atomic<double> swept_at = 0;
  std::atomic<size_t> events_since_sweep = 0;
  std::atomic<bool> is_idle = true;
};

EntityState::EntityState() : trackers_(std::make_unique<Trackers>()) {}
EntityState::~EntityState() = default;

void EntityState::Advance(const Event& event, const TokenisedEvent& tokenised, uint64_t scope,
                          Signals& signals) {
  signals.Clear();
  const Outline& outline = tokenised.outline();
  if (trackers_->is_idle) trackers_->is_idle = false;
  Stream& stream = trackers_->streams.Of(scope);
  if (outline.activity == 0 || (event.source.empty() && !event.time_micros && !outline.session)) {
    return stream.Count(0);
  }
  signals.header = {
      .time_micros = event.time_micros.value_or(Signals::kNoTime),
      .source = event.source.empty() ? 0 : HashBytes(event.source),
      .is_live = scope == 0 ? 1U : 0U,
      .stream = {static_cast<float>(stream.events), static_cast<float>(stream.seconds / 86'400),
                 static_cast<float>(stream.near_misses)}};
  ++trackers_->events_since_sweep;
  if (event.time_micros) trackers_->rates.Advance(outline, scope, signals);
  trackers_->levels.Advance(outline, event.feed.id, scope, signals);
  stream.Count(trackers_->sessions.Advance(event, tokenised, scope, stream, signals));
}

void EntityState::Retract(const Signals& signals, uint64_t scope) {
  trackers_->rates.Retract(signals, scope);
  trackers_->levels.Retract(signals, scope);
  std::atomic<double>& events = trackers_->streams.Of(scope).events;
  events -= std::clamp<double>(events, 0, 1);
}

void EntityState::NoteNearMiss(const Signals& signals, uint64_t scope, uint64_t cause) {
  StreamTracker& streams = trackers_->streams;
  if (!signals.seconds() ||
      streams.IsDue(Combine(signals.header.source, cause), scope, kBurstSeconds)) {
    streams.Of(scope).near_misses += 1;
  }
}

double EntityState::NoteUnusual(uint64_t scope) {
  return trackers_->streams.Of(scope).unusual += 1 / Stream::kRecentEvents;
}

void EntityState::Post(uint64_t key, uint64_t scope, double seconds,
                       absl::FunctionRef<Notice()> make) {
  constexpr size_t kMaxNotices = 256;
  if (scope != 0) return;
  const MutexLock lock(mutex_);
  if (notices_.size() < kMaxNotices && trackers_->streams.IsDue(key, scope, seconds)) {
    notices_.push_back(make());
  }
}

std::vector<Notice> EntityState::TakeNotices() {
  const MutexLock lock(mutex_);
  return std::exchange(notices_, {});
}

void EntityState::Carry(const Signals& signals, uint64_t scope, float carry) {
  trackers_->levels.Carry(signals, scope, carry);
}

void EntityState::ForEachIdle(absl::FunctionRef<bool(const Session&, double)> deal) {
  const double now = trackers_->live_clock();
  trackers_->swept_at = now;
  trackers_->events_since_sweep = 0;
  trackers_->ForEachSession([&](Session& session) {
    if (session.is_live == 0 || session.is_dealt_with != 0) return;
    session.is_dealt_with = deal(session, now - session.heard_at) ? 1 : 0;
  });
}

bool EntityState::IsWorthSweeping() const {
  constexpr double kLeastSeconds = 30;
  constexpr size_t kPlacesPerEvent = 32;
  size_t places = 0;
  trackers_->sessions.ForEachTable([&](const auto& table) { places += table.capacity(); });
  return trackers_->live_clock() - trackers_->swept_at >= kLeastSeconds &&
         trackers_->events_since_sweep * kPlacesPerEvent >= places;
}

void EntityState::LetTimePassIfIdle(double seconds) {
  if (!trackers_->is_idle.exchange(true)) return;
  trackers_->live_clock() += seconds;
  trackers_->events_since_sweep +=
      static_cast<size_t>(seconds * Trackers::kEventsAnIdleSecondIsWorth);
}

void EntityState::Forget(FeedFilter is_gone) {
  trackers_->levels.Forget(is_gone);
  trackers_->ForEachSession([&](Session& session) {
    if (!is_gone(session.feed)) return;
    session.StopJudging();
    session.is_dealt_with = 1;
    session.latest_micros = Signals::kNoTime;  // Its next event proves nothing of the time.
  });
}

size_t EntityState::byte_size() const {
  size_t bytes = 0;
  trackers_->ForEachTable([&](const auto& table) { bytes += table.byte_size(); });
  return bytes;
}

void EntityState::Encode(std::string& bytes, SavedAs saved) const {
  AppendItems<SavedAs>({&saved, 1}, bytes);
  std::vector<double> live(Stream::kNumbers.size());
  for (size_t i = 0; i < live.size(); ++i) live[i] = trackers_->streams.Of(0).*Stream::kNumbers[i];
  AppendItems<double>(live, bytes);
  trackers_->ForEachTable([&](const auto& table) { table.Encode(bytes); });
}

bool EntityState::Decode(absl::string_view bytes) {
  auto trackers = std::make_unique<Trackers>();
  std::vector<SavedAs> saved;
  std::vector<double> live;
  bool sound = TakeItems(bytes, saved) && saved.size() == 1 && TakeItems(bytes, live) &&
               live.size() == Stream::kNumbers.size();
  trackers->ForEachTable([&](auto& table) { sound = sound && table.Decode(bytes); });
  if (!sound || !bytes.empty()) return false;
  for (size_t i = 0; i < live.size(); ++i) trackers->streams.Of(0).*Stream::kNumbers[i] = live[i];
  if (saved[0] == SavedAs::kCheckpoint) {
    trackers->ForEachSession([](Session& session) { session.StopJudging(); });
  }
  trackers_ = std::move(trackers);
  return true;
}

}  // namespace sparsecore
