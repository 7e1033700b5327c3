#ifndef SPARSECORE_ENGINE_FEATURES_SOURCE_CLOCK_H_
#define SPARSECORE_ENGINE_FEATURES_SOURCE_CLOCK_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>

namespace sparsecore {

// Tells the gap before each event of one source. It measures from the latest of a few remembered
// times that is not after the event's, so an event that is late or has a wrong clock spoils no gap
// but its own, and a clock that is set anew is followed at once.
class SourceClock {
 public:
  static constexpr float kUnknownGap = -1;

  // All that it remembers.
  using Times = std::array<int64_t, 5>;

  SourceClock() = default;
  explicit SourceClock(const Times& times)
      : recent_{times[0], times[1], times[2], times[3]}, furthest_(times[4]) {}

  Times times() const { return {recent_[0], recent_[1], recent_[2], recent_[3], furthest_}; }

  // Seconds since the event that happened before this one.
  float Advance(std::optional<int64_t> time_micros) {
    const int64_t time = time_micros.value_or(kNoTime);
    int64_t before = furthest_ <= time ? furthest_ : kNoTime;
    for (const int64_t recent : recent_) {
      if (recent <= time) before = std::max(before, recent);
    }
    Remember(time);
    const float gap = Seconds(before, time);
    if (gap < 0 || gap > kLongestGap) return kUnknownGap;
    furthest_ = std::max(furthest_, time);
    return gap;
  }

  // Seconds since the event that arrived before this one, as models of parser version 1 learnt it.
  float AdvanceByArrival(std::optional<int64_t> time_micros) {
    const int64_t before = recent_[0];
    Remember(time_micros.value_or(kNoTime));
    return Seconds(before, recent_[0]);
  }

 private:
  static constexpr int64_t kNoTime = std::numeric_limits<int64_t>::min();
  // A longer one is more likely a wrong clock than a silence.
  static constexpr float kLongestGap = 32 * 24 * 3600;

  static float Seconds(int64_t from, int64_t to) {
    if (from == kNoTime || to < from) return kUnknownGap;
    const uint64_t micros = static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
    return static_cast<float>(static_cast<double>(micros) / 1e6);
  }

  void Remember(int64_t time) { recent_ = {time, recent_[0], recent_[1], recent_[2]}; }

  std::array<int64_t, 4> recent_ = {kNoTime, kNoTime, kNoTime, kNoTime};  // Last to arrive first.
  int64_t furthest_ = kNoTime;  // Of the times with a known gap. It outlasts a backlog.
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_SOURCE_CLOCK_H_
