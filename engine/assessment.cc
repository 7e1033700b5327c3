#include "engine/assessment.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/model/forward.h"

namespace sparsecore {
namespace {

// From 0 to 1, for values as strange as those of `share` of normal events. Stored models depend on
// the numbers.
float LiftAt(double share) {
  constexpr double kBegins = 2;  // In nats: one event in 7.
  constexpr double kFull = 6;    // One in 400.
  return static_cast<float>(std::clamp((-std::log(share) - kBegins) / (kFull - kBegins), 0.0, 1.0));
}

}  // namespace

bool Assessment::IsKnownAttack(const Thresholds& thresholds) const {
  return ScoreAlerts(thresholds) &&
         (lift == 0 || LogOdds(score) - lift >= std::min(LogOdds(thresholds.score), 0.0F));
}

Assessment FirstLook::Conclude(const Model& model, float logit) const {
  const float score = model.has_classifier() ? Sigmoid(pull.Smooth(logit) + lift) : novelty;
  return {score, novelty, kind, legible, lift};
}

FirstLook Assessor::Look(const Model& model, const Digest& digest, const Snapshot& snapshot) {
  constexpr double kLeastShare = 0x1p-24;  // Any less would round to a novelty of 1.
  FirstLook look;
  if (!model.neighbours.empty()) {
    FeaturiseByPart(model.features, digest, snapshot, features_);
    look.pull = model.neighbours.PullOn(Neighbours::Sign(features_));
  }
  const Baseline& baseline = model.baseline;
  if (baseline.empty()) return look;

  Observe(digest, snapshot, observations_);
  FindMarks(digest, marks_);
  const std::optional<size_t> kind = baseline.kinds.Find(marks_);
  const bool calibrated = kind && !baseline.by_kind[*kind].empty();
  const TailCurve& normal = calibrated ? baseline.by_kind[*kind] : baseline.all_kinds;
  const Strangeness strangeness = baseline.StrangenessOf(observations_);
  double share = normal.ShareAt(strangeness.whole);
  // Words lift nothing: anyone can add some, and the network reads them better.
  if (kind && model.most_lift > 0) {
    look.lift = model.most_lift * LiftAt(normal.ShareAt(strangeness.of_values));
  }
  if (const float foreign = kind ? 0 : baseline.ForeignShare(observations_); foreign > 1.0F / 3) {
    look.legible = model.has_classifier() && foreign <= 0.5F;
    look.kind = Kinship::kReported;
    share = 0;
  }
  look.novelty = static_cast<float>(1 - std::max(share, kLeastShare));
  return look;
}

}  // namespace sparsecore
