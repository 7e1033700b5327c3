#include "engine/detect/network_detector.h"

#include <algorithm>
#include <cmath>

#include "engine/base/status.h"

namespace sparsecore {

void NetworkDetector::Start(const LoadedModel& model) {
  model_ = &model;
  batch_.Reset(model.model().features.channels);
  pulls_.clear();
}

PartialScore NetworkDetector::Add(const DetectorInput& input) {
  const Model& model = model_->model();
  if (!model.has_classifier()) return {};
  Featurise(model.features, input.tokenised, input.snapshot, batch_);
  Neighbours::Pull& pull = pulls_.emplace_back();
  if (!model.neighbours.empty()) {
    FeaturiseByPart(model.features, input.tokenised, input.snapshot, features_);
    pull = model.neighbours.PullOn(Neighbours::Sign(features_));
  }
  return {};
}

absl::Status NetworkDetector::Finish(std::span<PartialScore> scores) {
  if (!model_->model().has_classifier()) return absl::OkStatus();
  logits_.assign(scores.size(), 0);
  SC_RETURN_IF_ERROR(model_->Run(batch_, logits_));
  for (size_t i = 0; i < scores.size(); ++i) {
    // Smoothing could turn an overflow into a score.
    scores[i].logit = std::isfinite(logits_[i]) ? pulls_[i].Smooth(logits_[i]) : logits_[i];
  }
  return absl::OkStatus();
}

std::optional<absl::string_view> NetworkDetector::Explain(const DetectorInput& input,
                                                          EvidenceByPart& evidence) {
  const Model& model = model_->model();
  const SurrogateExplainer& surrogate = model.surrogate;
  if (surrogate.attacks.empty()) return std::nullopt;
  const SlotMap& slots = model.weights.embedding.slots;
  FeaturiseByPart(model.features, input.tokenised, input.snapshot, features_);
  // A pruned channel has the biases' slot. Asking for all rows first lets their loads overlap.
  size_t live = 0;
  for (PartFeature feature : features_) {
    feature.channel = slots[feature.channel];
    __builtin_prefetch(&surrogate.row(feature.channel).front());
    __builtin_prefetch(&surrogate.row(feature.channel).back());
    features_[live] = feature;
    live += feature.channel != EmbeddingTable::kPruned ? 1 : 0;
  }
  const std::span<const PartFeature> by_slot(features_.data(), live);

  const std::span<const float> biases = surrogate.row(EmbeddingTable::kPruned);
  logits_.assign(biases.begin(), biases.end());
  float* const sums = logits_.data();
  for (const auto& feature : by_slot) {
    const float value = feature.value;
    const float* const row = surrogate.row(feature.channel).data();
#pragma omp simd
    for (size_t column = 0; column < biases.size(); ++column) sums[column] += value * row[column];
  }
  const size_t best = std::max_element(logits_.begin() + 1, logits_.end()) - logits_.begin();
  for (const auto [part, slot, value] : by_slot) {
    evidence.Add(part, value * (surrogate.row(slot)[best] - surrogate.row(slot)[0]));
  }
  return surrogate.attacks[best - 1];
}

}  // namespace sparsecore
