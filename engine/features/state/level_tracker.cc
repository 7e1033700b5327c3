#include "engine/features/state/level_tracker.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "engine/base/hash.h"
#include "engine/features/state/following.h"

namespace sparsecore {
namespace {

LevelSignal Measure(float value, double share, double weight, LevelTracker::Level& level) {
  constexpr float kWildest = 20;  // In usual distances.
  constexpr float kDistanceSmoothing = 0.05F;
  constexpr uint32_t kLongestRun = 1 << 30;
  if (level.run == 0 && !std::isnan(value)) level = {value, value, value};
  const float previous =
      level.was_missing == 0 ? level.latest : std::numeric_limits<float>::quiet_NaN();
  level.was_missing = std::isnan(value) ? 1 : 0;
  if (std::isnan(value)) {
    return {.previous = previous,
            .smooth = level.smooth,
            .followed = static_cast<float>(level.followed)};
  }
  level.run = value == level.latest ? std::min<uint32_t>(level.run + 1, kLongestRun) : 1;
  level.latest = value;
  const float size = std::abs(level.smooth);
  const float usual =
      level.distance > 0 ? std::max({level.distance, 1e-3F * size, 1e-6F}) : size / kWildest + 1;
  const float distance = std::clamp(value - level.smooth, -kWildest * usual, kWildest * usual);
  LevelSignal signal = {.previous = previous,
                        .followed = static_cast<float>(level.followed),
                        .jump = distance / usual,
                        .run = level.run};
  signal.taken = Follow(level.followed, level.smooth + distance, share, weight);
  level.distance +=
      (std::abs(distance) - level.distance) * (level.distance > 0 ? kDistanceSmoothing : 1);
  signal.smooth = level.smooth += LevelSignal::kSmoothing * distance;
  return signal;
}

void ShareWithNeighbours(float value, LevelTracker::Recent& recent, Signals& signals) {
  // One that has missed this many turns of those heard since has stopped, and its value is stale.
  constexpr uint64_t kMostTurns = 8;
  auto& [heard, events] = recent;
  const auto series = static_cast<uint32_t>(signals.header.series);
  const auto own = std::find_if(heard.begin(), heard.end() - 1,
                                [series](const auto& one) { return one.signal.series == series; });
  std::shift_right(heard.begin(), own + 1, 1);
  heard[0] = {{series, value}, ++events};
  for (size_t place = 1; place < heard.size() && heard[place].at != 0; ++place) {
    if (events - heard[place].at <= kMostTurns * place) {
      signals.neighbours.push_back(heard[place].signal);
    }
  }
}

}  // namespace

void LevelTracker::Tables::Advance(uint64_t key, const Outline& outline, uint32_t feed,
                                   Signals& signals) {
  constexpr uint32_t kMostCounted = 255;
  Signals::Header& header = signals.header;
  Series& own = series.Touch(key);
  header.series_events = own.events;
  header.followed_weight = static_cast<float>(own.weight);
  header.carry = own.carry;

  double share = 0;
  if (const std::optional<double> now = signals.seconds()) {
    if (own.events > 0) share = FollowingShare(*now - static_cast<double>(own.latest_micros) / 1e6);
    own.latest_micros = header.time_micros;
  }
  own.weight += share * (1 - own.weight);
  own.events = std::min(own.events + 1, kMostCounted);
  own.feed = feed;
  for (const Measurement& measurement : outline.measurements) {
    Level& level = levels.Touch(Combine(key, signals.levels.size()));
    if (header.series_events == 0 && !measurement.is_missing()) {
      level.latest = level.smooth = measurement.value;
    }
    signals.levels.push_back(Measure(measurement.value, share, own.weight, level));
  }
}

void LevelTracker::Advance(const Outline& outline, uint32_t feed, uint64_t scope,
                           Signals& signals) {
  if (outline.measurements.empty()) return;
  signals.header.series = Combine(signals.header.source, outline.series);
  const uint64_t key = Combine(signals.header.series, scope);
  tables_.With(key, [&](Tables& tables) { tables.Advance(key, outline, feed, signals); });
  if (!outline.is_narrow()) return;
  recent_.With(Combine(scope, 0), [&](StateTable<Recent>& recent) {
    ShareWithNeighbours(outline.measurements[0].value, recent.Touch(Combine(scope, 0)), signals);
  });
}

void LevelTracker::Tables::Retract(uint64_t key, const Signals& signals) {
  const Series* const own = series.Find(key);
  if (own == nullptr) return;
  const double age = static_cast<double>(own->latest_micros) / 1e6 - signals.seconds().value_or(0);
  for (size_t index = 0; index < signals.levels.size(); ++index) {
    if (signals.levels[index].taken == 0) continue;
    if (Level* const level = levels.Find(Combine(key, index))) {
      level->followed -= LeftOf(signals.levels[index].taken, age);
    }
  }
}

void LevelTracker::Retract(const Signals& signals, uint64_t scope) {
  if (signals.levels.empty()) return;
  const uint64_t key = Combine(signals.header.series, scope);
  tables_.With(key, [&](Tables& tables) { tables.Retract(key, signals); });
}

void LevelTracker::Carry(const Signals& signals, uint64_t scope, float carry) {
  const uint64_t key = Combine(signals.header.series, scope);
  tables_.With(key, [&](Tables& tables) {
    if (Series* const series = tables.series.Find(key)) series->carry = carry;
  });
}

void LevelTracker::Forget(FeedFilter is_gone) {
  tables_.ForEach([&](Tables& tables) {
    tables.series.ForEach([&](Series& series) {
      if (is_gone(static_cast<uint32_t>(series.feed))) series = {.weight = series.weight};
    });
  });
}

}  // namespace sparsecore
