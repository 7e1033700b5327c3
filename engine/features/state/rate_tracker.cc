#include "engine/features/state/rate_tracker.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <utility>

#include "engine/base/hash.h"
#include "engine/features/state/following.h"

namespace sparsecore {
namespace {

constexpr auto& kWindows = RateSignal::kWindowSeconds;

// Moves the windows on to `now`. Returns false for an event too late to be counted in them all. A
// run of those means that the clock was set back.
bool MoveTo(int64_t now, RateTracker::Rate& rate) {
  constexpr uint8_t kResetAfter = 8;
  if (now < rate.latest - kWindows[0] && ++rate.late_run < kResetAfter) return false;
  if (std::exchange(rate.late_run, 0) < kResetAfter && now <= rate.latest) return true;
#pragma GCC unroll 3  // To divide by constants.
  for (size_t window = 0; window < kWindows.size(); ++window) {
    const int64_t passed = now / kWindows[window] - rate.latest / kWindows[window];
    if (passed == 0) continue;
    rate.periods[window] = {0, passed == 1 ? rate.periods[window][0] : 0};
    if (window == 1) rate.partners = rate.ports = 0;
  }
  rate.latest = now;
  return true;
}

// By linear counting, which is good up to about two hundred.
uint32_t DistinctIn(uint64_t bits) {
  static const auto kEstimates = [] {
    std::array<uint32_t, 65> estimates{};
    for (size_t set = 0; set < estimates.size(); ++set) {
      estimates[set] = static_cast<uint32_t>(
          std::lround(-64 * std::log(1 - std::min(static_cast<double>(set), 63.5) / 64)));
    }
    return estimates;
  }();
  return kEstimates[std::popcount(bits)];
}

uint64_t BitFor(uint64_t hash) { return hash == 0 ? 0 : uint64_t{1} << (Combine(hash, 0) >> 58); }

void CountEvent(int64_t now, uint64_t partner, uint64_t port, RateTracker::Rate& rate,
                RateSignal& signal) {
  constexpr float kLeastWeight = 0.2F;  // About a day.
  const double share =
      rate.latest == 0 ? 0 : FollowingShare(static_cast<double>(now - rate.latest));
  if (!MoveTo(now, rate)) {
    signal.counts.fill(1);
    return;
  }
#pragma GCC unroll 3  // To divide by constants.
  for (size_t window = 0; window < kWindows.size(); ++window) {
    auto& [current, before] = rate.periods[window];
    const int64_t left = kWindows[window] - rate.latest % kWindows[window];
    signal.counts[window] = ++current + static_cast<uint32_t>(before * left / kWindows[window]);
    // A count that hovers about a power of two has not doubled again.
    const auto width = static_cast<uint8_t>(std::bit_width(signal.counts[window]));
    uint8_t& reached = rate.widths[window];
    if (width > reached) signal.doubled |= 1U << window;
    reached = std::clamp<uint8_t>(reached, width, width + 1);
  }
  signal.counts[RateSignal::kPartners] = DistinctIn(rate.partners |= BitFor(partner));
  signal.counts[RateSignal::kPorts] = DistinctIn(rate.ports |= BitFor(port));
  signal.followed = rate.weight >= kLeastWeight ? static_cast<float>(rate.followed) : 0;
  rate.weight += static_cast<float>(share) * (1 - rate.weight);
  signal.taken = Follow(rate.followed, signal.counts[1], share, rate.weight);
}

// The event's actors, best first. Other words stand in only if there is no user or address.
struct Actors {
  static constexpr size_t kMost = 4;

  Actors(const Outline& outline, uint64_t source) {
    if (source != 0) Add(RateSignal::kSource, 0, source);
    for (size_t index = 0; index < outline.entities.size(); ++index) {
      const Entity& entity = outline.entities[index];

      const bool named = entity.role == EntityRole::kUser || entity.role == EntityRole::kAddress;
      if (named || (entity.role == EntityRole::kOther && size == 0)) {
        Add(static_cast<uint8_t>(index), entity.subject, entity.value);
      }
    }
  }

  void Add(uint8_t index, uint64_t subject, uint64_t value) {
    const auto known = std::span(actors).first(size);
    if (size == kMost || std::ranges::find(known, value, &Actor::value) != known.end()) return;
    actors[size++] = {index, subject, value};
    all += value;
  }

  struct Actor {
    uint8_t index = 0;
    uint64_t subject = 0;
    uint64_t value = 0;
  };
  std::array<Actor, kMost> actors;
  size_t size = 0;
  uint64_t all = 0;  // The sum of their values.
};

}  // namespace

void RateTracker::Advance(const Outline& outline, uint64_t scope, Signals& signals) {
  const int64_t now = std::max<int64_t>(signals.header.time_micros / 1'000'000, 1);
  const Actors found(outline, signals.header.source);
  const auto add = [&](uint64_t subject, uint64_t value, uint8_t first, uint8_t second) {
    const uint64_t family = Combine(outline.activity, subject);
    RateSignal& signal =
        signals.rates.emplace_back(RateSignal{.key = Combine(family, value),
                                              .family = static_cast<uint32_t>(family),
                                              .first = first,
                                              .second = second});
    const uint64_t key = Combine(signal.key, scope);
    table_.With(key, [&](StateTable<Rate>& rates) {
      CountEvent(now, first == RateSignal::kNone ? 0 : found.all - value, outline.service_port,
                 rates.Touch(key), signal);
    });
  };
  add(1, 0, RateSignal::kNone, RateSignal::kNone);
  for (const auto& [index, subject, value] : std::span(found.actors).first(found.size)) {
    add(subject, value, index, RateSignal::kNone);
  }

  if (found.size < 2) return;
  const size_t first = found.size > 2 && found.actors[0].index == RateSignal::kSource ? 1 : 0;
  const Actors::Actor& a = found.actors[first];
  const Actors::Actor& b = found.actors[first + 1];
  add(Combine(a.subject, b.subject), a.value + b.value, a.index, b.index);
}

void RateTracker::Retract(const Signals& signals, uint64_t scope) {
  for (const RateSignal& signal : signals.rates) {
    if (signal.taken == 0) continue;
    const uint64_t key = Combine(signal.key, scope);
    table_.With(key, [&](StateTable<Rate>& rates) {
      Rate* const rate = rates.Find(key);
      if (rate == nullptr) return;
      rate->followed -=
          LeftOf(signal.taken, static_cast<double>(rate->latest) - signals.seconds().value_or(0));
    });
  }
}

}  // namespace sparsecore
