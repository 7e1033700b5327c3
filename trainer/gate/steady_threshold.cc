#include "trainer/gate/steady_threshold.h"

#include <algorithm>
#include <limits>

#include "engine/model/forward.h"

namespace sparsecore {

float SteadyThreshold(std::span<const Outcome> guard, const Thresholds& thresholds,
                      const Evaluation& live, const Evaluation& baseline,
                      const GateLimits& limits) {
  constexpr float kShiftStep = 0.05F;  // In log-odds.
  constexpr int kMostSteps = 30;
  constexpr double kSmallShare = 0.2;  // Of a limit.

  // Ground that earlier rounds lost is won back by halves.
  const auto aim = [](int64_t now, int64_t at_first) {
    return static_cast<double>(now + std::min(now, at_first)) / 2;
  };
  const int64_t attacks = live.attack_events();
  const double aim_false_alerts = aim(live.false_alerts, baseline.false_alerts);
  const double aim_misses = aim(attacks - live.caught(), attacks - baseline.caught());
  const double spare_false_alerts = std::max(
      1.0, static_cast<double>(live.normal_events) * limits.extra_false_alerts_per_million / 1e6);
  const double spare_misses = std::max(1.0, static_cast<double>(attacks) * limits.recall_loss);

  float best = thresholds.score;
  double least_share = std::numeric_limits<double>::infinity();
  for (int i = 0; i <= 2 * kMostSteps && least_share > kSmallShare; ++i) {
    const int steps = i % 2 == 1 ? (i + 1) / 2 : -i / 2;  // 0, 1, -1, 2, -2, ...
    const float threshold =
        steps == 0 ? thresholds.score
                   : Sigmoid(LogOdds(thresholds.score) + static_cast<float>(steps) * kShiftStep);
    double false_alerts = 0;
    double misses = 0;
    for (const Outcome& outcome : guard) {
      const bool alerts = outcome.Alerts({threshold, thresholds.novelty});
      if (alerts == outcome.attack.empty()) ++(alerts ? false_alerts : misses);
    }
    const double share = std::max((false_alerts - aim_false_alerts) / spare_false_alerts,
                                  (misses - aim_misses) / spare_misses);
    if (share >= least_share) continue;
    least_share = share;
    best = threshold;
  }
  return best;
}

}  // namespace sparsecore
