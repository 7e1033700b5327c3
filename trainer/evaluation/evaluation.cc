#include "trainer/evaluation/evaluation.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

namespace sparsecore {
namespace {

double Ratio(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// What alerting at `score` and above would give.
struct CurvePoint {
  float score = 0;
  int64_t caught = 0;
  int64_t false_alerts = 0;
};

// From no alert at all, then a point for each distinct score, falling.
std::vector<CurvePoint> Curve(std::span<const Outcome> outcomes) {
  std::vector<Outcome> sorted(outcomes.begin(), outcomes.end());
  std::ranges::sort(sorted, std::greater(), &Outcome::score);
  std::vector<CurvePoint> curve = {{.score = 1}};
  for (const Outcome& outcome : sorted) {
    if (curve.size() == 1 || outcome.score != curve.back().score) {
      curve.push_back({outcome.score, curve.back().caught, curve.back().false_alerts});
    }
    ++(outcome.attack.empty() ? curve.back().false_alerts : curve.back().caught);
  }
  return curve;
}

// Alerts down to point `index` and no further, with the widest margin in log-odds.
float ThresholdBelow(const std::vector<CurvePoint>& curve, size_t index) {
  const float high = curve[index].score;
  if (index + 1 == curve.size()) return std::min(high, 0.5F);
  const float low = curve[index + 1].score;
  const auto odds = [](double score) {
    score = std::clamp(score, 1e-6, 1 - 1e-6);
    return score / (1 - score);
  };
  const double middle_odds = std::sqrt(odds(high) * odds(low));
  const auto middle = static_cast<float>(middle_odds / (1 + middle_odds));
  return middle > low && middle <= high ? middle : high;
}

}  // namespace

double AttackRow::recall() const { return Ratio(caught, events); }

int64_t Evaluation::attack_events() const {
  int64_t total = 0;
  for (const AttackRow& row : attacks) total += row.events;
  return total;
}

int64_t Evaluation::caught() const {
  int64_t total = 0;
  for (const AttackRow& row : attacks) total += row.caught;
  return total;
}

double Evaluation::precision() const { return Ratio(caught(), caught() + false_alerts); }
double Evaluation::recall() const { return Ratio(caught(), attack_events()); }
double Evaluation::f1() const {
  return Ratio(2 * caught(), caught() + false_alerts + attack_events());
}
double Evaluation::false_alerts_per_million() const {
  return 1e6 * Ratio(false_alerts, normal_events);
}

Evaluation Evaluate(std::span<const Outcome> outcomes, float threshold) {
  Evaluation evaluation{.threshold = threshold};
  std::map<absl::string_view, AttackRow> rows;
  for (const Outcome& outcome : outcomes) {
    const int alerts = outcome.score >= threshold ? 1 : 0;
    if (outcome.attack.empty()) {
      ++evaluation.normal_events;
      evaluation.false_alerts += alerts;
    } else {
      AttackRow& row = rows[outcome.attack];
      ++row.events;
      row.caught += alerts;
    }
  }
  for (const auto& [name, row] : rows) {
    evaluation.attacks.push_back({std::string(name), row.events, row.caught});
  }

  const std::vector<CurvePoint> curve = Curve(outcomes);
  for (size_t i = 1; i < curve.size(); ++i) {
    evaluation.pr_auc += Ratio(curve[i].caught - curve[i - 1].caught, curve.back().caught) *
                         Ratio(curve[i].caught, curve[i].caught + curve[i].false_alerts);
  }
  return evaluation;
}

float BestF1Threshold(std::span<const Outcome> outcomes) {
  const std::vector<CurvePoint> curve = Curve(outcomes);
  const int64_t attacks = curve.back().caught;
  const auto best = std::ranges::max_element(curve, {}, [attacks](const CurvePoint& point) {
    return Ratio(2 * point.caught, point.caught + point.false_alerts + attacks);
  });
  return ThresholdBelow(curve, best - curve.begin());
}

float BudgetThreshold(std::span<const Outcome> outcomes, double per_million) {
  const std::vector<CurvePoint> curve = Curve(outcomes);
  const double allowed = per_million * static_cast<double>(curve.back().false_alerts) / 1e6;
  size_t best = 0;
  for (size_t i = 1; i < curve.size() && static_cast<double>(curve[i].false_alerts) <= allowed;
       ++i) {
    if (curve[i].caught > curve[best].caught) best = i;
  }
  return ThresholdBelow(curve, best);
}

}  // namespace sparsecore
