#ifndef SPARSECORE_ENGINE_FEATURES_STATE_RATE_TRACKER_H_
#define SPARSECORE_ENGINE_FEATURES_STATE_RATE_TRACKER_H_

#include <array>
#include <cstdint>

#include "engine/features/outline.h"
#include "engine/features/signals.h"
#include "engine/features/state/sharded.h"
#include "engine/features/state/state_table.h"

namespace sparsecore {

// Counts what each entity does, over sliding windows of event time. Thread-safe.
class RateTracker {
 public:
  explicit RateTracker(size_t max_bytes) : table_(max_bytes) {}

  // Fills `signals.rates`. Its header is set, and has a time.
  void Advance(const Outline& outline, uint64_t scope, Signals& signals);
  // Takes the event out of the followed means again.
  void Retract(const Signals& signals, uint64_t scope);

  // Stored as it lies in memory.
  struct Rate {
    int64_t latest = 0;  // In seconds.
    // For each window, the count in its current period and in the one before.
    std::array<std::array<uint32_t, 2>, RateSignal::kWindowSeconds.size()> periods{};
    // A bit for each one's hash, in the current period of the second window.
    uint64_t partners = 0;
    uint64_t ports = 0;
    double followed = 0;
    float weight = 0;
    // For each window, the bit width that its count has lately reached.
    std::array<uint8_t, RateSignal::kWindowSeconds.size()> widths{};
    uint8_t late_run = 0;  // How many events in a row came long before `latest`.
  };
  template <typename Visit>
  void ForEachTable(const Visit& visit) {
    table_.ForEach(visit);
  }

 private:
  Sharded<StateTable<Rate>> table_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_STATE_RATE_TRACKER_H_
