#ifndef SPARSECORE_ENGINE_FEATURES_STATE_LEVEL_TRACKER_H_
#define SPARSECORE_ENGINE_FEATURES_STATE_LEVEL_TRACKER_H_

#include <array>
#include <cstdint>

#include "engine/events/event.h"
#include "engine/features/outline.h"
#include "engine/features/signals.h"
#include "engine/features/state/sharded.h"
#include "engine/features/state/state_table.h"

namespace sparsecore {

// Remembers where each series' measurements have been. Thread-safe.
class LevelTracker {
 public:
  static constexpr size_t kNeighbours = 24;

  explicit LevelTracker(size_t max_bytes) : tables_(max_bytes), recent_(size_t{128} << 10) {}

  // Fills the levels, the neighbours and the series' part of the header. The rest of that is set.
  void Advance(const Outline& outline, uint32_t feed, uint64_t scope, Signals& signals);
  // Takes the event out of the followed means again.
  void Retract(const Signals& signals, uint64_t scope);
  // For the series' next event.
  void Carry(const Signals& signals, uint64_t scope, float carry);
  // Their next events are taken as first ones, but their means over days stay.
  void Forget(FeedFilter is_gone);

  // These are stored as they lie in memory.
  struct Series {
    int64_t latest_micros = 0;
    double weight = 0;
    float carry = 0;
    uint32_t events = 0;
    uint64_t feed = 0;
  };
  struct Level {
    double followed = 0;
    float latest = 0;
    float smooth = 0;
    float distance = 0;            // The usual one between a value and the smooth one before it.
    uint32_t run : 31 = 0;         // As in LevelSignal. 0 before the first value.
    uint32_t was_missing : 1 = 0;  // Since `latest`.
  };
  // Of one scope's narrow series, latest first.
  struct Recent {
    struct Heard {
      NeighbourSignal signal;
      uint64_t at = 0;  // Among `events`.
    };
    std::array<Heard, kNeighbours + 1> heard;
    uint64_t events = 0;
  };

  template <typename Visit>
  void ForEachTable(const Visit& visit) {
    tables_.ForEach([&](Tables& tables) {
      visit(tables.series);
      visit(tables.levels);
    });
    recent_.ForEach(visit);
  }

 private:
  struct Tables {
    explicit Tables(size_t max_bytes) : series(max_bytes / 4), levels(max_bytes / 4 * 3) {}

    void Advance(uint64_t key, const Outline& outline, uint32_t feed, Signals& signals);
    void Retract(uint64_t key, const Signals& signals);

    StateTable<Series> series;
    StateTable<Level> levels;
  };

  Sharded<Tables> tables_;
  Sharded<StateTable<Recent>> recent_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_STATE_LEVEL_TRACKER_H_
