#ifndef SPARSECORE_SERVER_SCORING_SOURCE_WATCH_H_
#define SPARSECORE_SERVER_SCORING_SOURCE_WATCH_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "engine/base/mutex.h"
#include "server/base/time.h"

namespace sparsecore {

class MetricPage;

struct SourceWatchOptions {
  // No shorter silence counts. Less tells sooner, and takes shorter visitors for regular sources.
  absl::Duration silent_after = absl::Minutes(10);
  absl::Duration forget_after = absl::Hours(72);  // Once it counts as silent.
  size_t max_known = 2000;                        // Each costs Prometheus two series.
  // Times every pause. By the time of day, one jump would make all sources silent or forgotten.
  Clock steady_clock = SteadyNow;
};

// Learns which sources send regularly, and how long each may pause, so that Prometheus can name one
// that has stopped. Until it is known, a source has only a place in a table of fixed size, where a
// flood of made-up names displaces mostly its own. Thread-safe.
class SourceWatch {
 public:
  // Time is cut into this many ticks for each `silent_after`. A source is heard once in a tick.
  static constexpr int kTicks = 60;
  // A source is known once heard this often, over half of `silent_after`. It may then pause for as
  // many times its usual pause. So one that moves to another replica is known there before it is
  // missed here.
  static constexpr int kHearings = 6;

  explicit SourceWatch(const SourceWatchOptions& options);

  // For every event. All but a source's first in a tick cost a hash and take no lock. `now` serves
  // only to tell those apart, so it may jump.
  void Hear(absl::string_view source, absl::Time now);

  struct Silence {
    bool is_too_long() const { return length > limit; }

    std::string source;  // Safe for a label.
    absl::Duration length;
    absl::Duration limit;
  };
  // Of each known source, in no order.
  std::vector<Silence> Silences();

  // docs/operations.md describes them.
  void AddMetrics(MetricPage& page);

 private:
  // When a source has sent. Times are in ticks.
  struct Rhythm {
    void Hear(int64_t tick, double half_life);

    uint64_t key = 0;
    int64_t first = 0;
    int64_t last = 0;
    // Its two longest pauses, which fade. The second is the usual one: the first may be an outage.
    std::array<float, 2> pauses = {};
    int hearings = 0;  // Stops at kHearings.
  };
  struct Known {
    std::string label;
    Rhythm rhythm;
  };

  int64_t TickOf(absl::Time time) const { return absl::ToUnixMillis(time) / tick_millis_; }
  absl::Duration Length(double ticks) const { return absl::Milliseconds(tick_millis_) * ticks; }
  absl::Duration Limit(const Rhythm& rhythm) const;
  bool IsForgotten(const Rhythm& rhythm, int64_t tick) const;
  Rhythm& Candidate(uint64_t key, int64_t tick) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Sweep(int64_t tick) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const SourceWatchOptions options_;
  const int64_t tick_millis_;
  const double half_life_;  // Of a pause, in ticks.
  // Hashes of a source with the tick in which it was last heard.
  std::vector<std::atomic<uint64_t>> just_heard_;

  Mutex mutex_;
  std::vector<std::array<Rhythm, 4>> candidates_ ABSL_GUARDED_BY(mutex_);
  std::unordered_map<uint64_t, Known> known_ ABSL_GUARDED_BY(mutex_);
  int64_t swept_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SCORING_SOURCE_WATCH_H_
