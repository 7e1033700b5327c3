#ifndef SPARSECORE_ENGINE_FEATURES_STATE_STREAM_TRACKER_H_
#define SPARSECORE_ENGINE_FEATURES_STATE_STREAM_TRACKER_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "engine/base/hash.h"
#include "engine/features/state/sharded.h"
#include "engine/features/state/state_table.h"

namespace sparsecore {

// Alerts with one source and cause are one burst while they come within this time of each other.
inline constexpr double kBurstSeconds = 6 * 3600;

// What one scope's events add up to. Every worker changes it for every event, so it has no lock.
struct alignas(64) Stream {
  // How many of the latest events `unusual` is about.
  static constexpr double kRecentEvents = 5000;

  // Counts an event, and the seconds by which it moved the clock.
  void Count(double step);
  // Never back. Returns how far it moved.
  double MoveClockTo(double time);

  std::atomic<uint64_t> scope = 0;
  std::atomic<double> clock = 0;          // In seconds; see SessionTracker.
  std::atomic<double> latest_micros = 0;  // The time of the event before.
  // As in StreamSignal.
  std::atomic<double> events = 0;
  std::atomic<double> seconds = 0;
  std::atomic<double> near_misses = 0;
  std::atomic<double> unusual = 0;  // The share that were unusual and did not alert.

  // In the order in which they are stored.
  static constexpr std::array kNumbers = {&Stream::clock,       &Stream::latest_micros,
                                          &Stream::events,      &Stream::seconds,
                                          &Stream::near_misses, &Stream::unusual};
};

// Keeps a Stream for each scope, and when things last happened in it. Thread-safe.
class StreamTracker {
 public:
  explicit StreamTracker(size_t max_bytes) : occasions_(max_bytes / 2) {}

  // Replays share a number of places. One that finds another in its place starts afresh.
  Stream& Of(uint64_t scope);
  // Whether `seconds` have passed in the scope since this last returned true for `key`.
  bool IsDue(uint64_t key, uint64_t scope, double seconds);

  template <typename Visit>
  void ForEachTable(const Visit& visit) {
    occasions_.ForEach(visit);
  }

 private:
  Stream live_;
  std::array<Stream, 1024> replays_;
  Sharded<StateTable<double>> occasions_;  // When each is next due.
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_STATE_STREAM_TRACKER_H_
