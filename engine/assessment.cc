#include "engine/assessment.h"

#include <algorithm>
#include <optional>

#include "engine/model/forward.h"

namespace sparsecore {

Assessment FirstLook::Conclude(const Model& model, float logit) const {
  return {model.has_classifier() ? Sigmoid(pull.Smooth(logit)) : novelty, novelty, kind, legible};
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
  double share = (calibrated ? baseline.by_kind[*kind] : baseline.all_kinds)
                     .ShareAt(baseline.Strangeness(observations_));
  if (const float foreign = kind ? 0 : baseline.ForeignShare(observations_); foreign > 1.0F / 3) {
    look.legible = model.has_classifier() && foreign <= 0.5F;
    look.kind = Kinship::kReported;
    share = 0;
  }
  look.novelty = static_cast<float>(1 - std::max(share, kLeastShare));
  return look;
}

}  // namespace sparsecore
