#include "engine/features/state/stream_tracker.h"

#include <algorithm>

namespace sparsecore {

namespace {

// Returns the value before.
template <typename Change>
double ChangeAtomically(std::atomic<double>& number, const Change& change) {
  double before = number;
  while (change(before) != before && !number.compare_exchange_weak(before, change(before))) {
  }
  return before;
}

}  // namespace

void Stream::Count(double step) {
  constexpr double kWeek = 7 * 86'400;
  constexpr double kMostEvents = 1e9;  // For a stream that has no times.
  const double kept = 1 / (1 + step / kWeek + 1 / kMostEvents);
  ChangeAtomically(events, [=](double sum) { return sum * kept + 1; });
  ChangeAtomically(seconds, [=](double sum) { return (sum + step) * kept; });
  ChangeAtomically(near_misses, [=](double sum) { return sum * kept; });
  ChangeAtomically(unusual, [](double share) { return share * (1 - 1 / kRecentEvents); });
}

double Stream::MoveClockTo(double time) {
  const double before = ChangeAtomically(clock, [=](double now) { return std::max(now, time); });
  return std::max(time - before, 0.0);
}

Stream& StreamTracker::Of(uint64_t scope) {
  if (scope == 0) return live_;
  Stream& stream = replays_[Combine(scope, 0) % replays_.size()];
  if (stream.scope != scope) {
    stream.scope = scope;
    for (const auto number : Stream::kNumbers) stream.*number = 0;
  }
  return stream;
}

bool StreamTracker::IsDue(uint64_t key, uint64_t scope, double seconds) {
  const double now = Of(scope).clock;
  return occasions_.With(Combine(key, scope), [&](StateTable<double>& occasions) {
    double& due = occasions.Touch(Combine(key, scope));
    if (now < due) return false;
    due = now + seconds;
    return true;
  });
}

}  // namespace sparsecore
