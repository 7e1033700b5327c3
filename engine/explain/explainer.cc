#include "engine/explain/explainer.h"

#include <algorithm>
#include <functional>

namespace sparsecore {

const Explanation& Explainer::Explain(const Model& model, const Event& event,
                                      const Snapshot& snapshot, const Assessment& assessment) {
  digest_.Read(event);
  evidence_.assign(digest_.parts() + 2, 0);
  const Thresholds thresholds = ThresholdsOf(model);
  const bool alerts = assessment.Alerts(thresholds);
  const bool known = assessment.IsKnownAttack(thresholds);
  absl::string_view attack = kNovelAttack;
  if (!model.guide.attacks.empty() && (known || !alerts)) {
    attack = WeighForAttack(model, snapshot);
  } else {
    WeighForNovelty(model.baseline, snapshot);
  }
  explanation_.attack = alerts ? attack : "";
  PickReasons(event);
  return explanation_;
}

float& Explainer::EvidenceOf(uint32_t part) {
  return evidence_[part < digest_.parts() ? part : digest_.parts() + (kHistoryPart - part)];
}

absl::string_view Explainer::WeighForAttack(const Model& model, const Snapshot& snapshot) {
  const AttackGuide& guide = model.guide;
  const std::vector<uint32_t>& slots = model.weights.embedding.slots;
  FeaturiseByPart(model.features, digest_, snapshot, features_);
  std::erase_if(features_, [&](const PartFeature& feature) {
    return slots[feature.channel] == EmbeddingTable::kPruned;
  });
  const std::span<const float> biases = guide.row(EmbeddingTable::kPruned);
  logits_.assign(biases.begin(), biases.end());
  for (const PartFeature& feature : features_) {
    const std::span<const float> row = guide.row(slots[feature.channel]);
    for (size_t column = 0; column < row.size(); ++column) {
      logits_[column] += feature.value * row[column];
    }
  }
  const size_t best = std::max_element(logits_.begin() + 1, logits_.end()) - logits_.begin();
  for (const PartFeature& feature : features_) {
    const std::span<const float> row = guide.row(slots[feature.channel]);
    EvidenceOf(feature.part) += feature.value * (row[best] - row[0]);
  }
  return guide.attacks[best - 1];
}

void Explainer::WeighForNovelty(const Baseline& baseline, const Snapshot& snapshot) {
  Observe(digest_, snapshot, observations_);
  baseline.ForEachSurprisal(observations_, [&](const Observation& observation, float surprisal) {
    EvidenceOf(observation.part) += surprisal * surprisal;
  });
}

void Explainer::PickReasons(const Event& event) {
  constexpr float kLeastWeight = 0.02F;
  float total = 1e-9F;
  for (const float evidence : std::span(evidence_).first(digest_.parts() + 1)) {
    total += std::max(evidence, 0.0F);
  }
  explanation_.history_weight = std::max(EvidenceOf(kHistoryPart), 0.0F) / total;

  std::vector<Reason>& reasons = explanation_.reasons;
  reasons.clear();
  // A word that comes twice is one reason.
  const auto offer = [&](Reason reason) {
    const auto same = std::ranges::find_if(reasons, [&](const Reason& other) {
      return other.text == reason.text && other.field == reason.field;
    });
    if (same != reasons.end()) {
      reason.weight += same->weight;
      reasons.erase(same);
    }
    reasons.insert(
        std::ranges::upper_bound(reasons, reason.weight, std::greater(), &Reason::weight), reason);
    if (reasons.size() > Explanation::kMaxReasons) reasons.pop_back();
  };
  uint32_t part = 0;
  for (const DigestField& field : digest_.fields()) {
    const auto [name, value] = event.fields[field.index];
    if (field.pieces == 0) offer({name, value, evidence_[part++] / total});
    for (const MaskedText::Piece& piece : digest_.pieces(field)) {
      offer({name, value.substr(piece.source_begin, piece.source_end - piece.source_begin),
             evidence_[part++] / total});
    }
  }
  while (reasons.size() > 1 && reasons.back().weight < kLeastWeight) reasons.pop_back();
  for (Reason& reason : reasons) reason.weight = std::clamp(reason.weight, 0.0F, 1.0F);
}

}  // namespace sparsecore
