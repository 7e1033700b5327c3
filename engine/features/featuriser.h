#ifndef SPARSECORE_ENGINE_FEATURES_FEATURISER_H_
#define SPARSECORE_ENGINE_FEATURES_FEATURISER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "engine/features/forest.h"
#include "engine/features/snapshot.h"
#include "engine/features/tokenised_event.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// The featuriser's settings and fitted tables. Part of the model; only a full training refits it.
struct FeatureSpace {
  static constexpr size_t kMinTokens = 8;

  size_t channels = 128'547;
  // Not counting those of earlier events. With fewer, more fields share one, and scoring is faster.
  size_t max_tokens = kMaxTokens;
  bool hashes_signals = true;  // Version 2 lacks those features.

  // For each quantity that training saw, its quantiles, strictly rising.
  absl::flat_hash_map<uint64_t, std::vector<double>> knots;
  // Words that training saw often, and numbers that it saw on many occasions. Any other also gives
  // a "rare" feature.
  absl::flat_hash_set<uint64_t> common;
  // Fields that only ever count up, such as row numbers. They would tell a model when an event
  // happened, so they are masked like timestamps.
  absl::flat_hash_set<uint64_t> counters;
  Forest forest;
  // Knows the attacks that were learnt since. It is the one table that fine-tuning refits.
  Forest lesson_forest;

  // Stored in each model. Any change to the features of an event needs the next number, with the
  // earlier behaviour kept for the models that name it.
  uint32_t version() const { return hashes_signals ? 3 : 2; }

  bool operator==(const FeatureSpace&) const = default;
};

// A feature, with the part of the event that it came from.
struct PartFeature {
  uint32_t part = 0;  // As in TokenisedEvent.
  uint32_t channel = 0;
  float value = 0;
};

// Adds one event to `batch`. Scoring and training both come through here.
void Featurise(const FeatureSpace& space, const TokenisedEvent& tokenised, const Snapshot& snapshot,
               TripletTensor& batch);

// What the forests make of an event. Each is unset if there is none, or the event does not suit it.
struct ForestLogits {
  // The base forest's, unless the lesson forest suspects the event more. So a lesson changes the
  // features of no other event.
  std::optional<float> Joined() const {
    constexpr float kLeastToCount = -1;
    return of_lessons > kLeastToCount ? std::max(base, of_lessons) : base;
  }

  std::optional<float> base;
  std::optional<float> of_lessons;
};

// The two halves of that, for training with another `base` forest, or with no logit.
ForestLogits FeaturiseAndAskForests(const FeatureSpace& space, const Forest& base,
                                    const TokenisedEvent& tokenised, const Snapshot& snapshot,
                                    TripletTensor& batch);
void AddForestLogit(const FeatureSpace& space, float logit, TripletTensor& batch);

// Overwrites `features` with the same features, by part instead of by token. The forest's logit is
// left out, as it comes from no one part.
void FeaturiseByPart(const FeatureSpace& space, const TokenisedEvent& tokenised,
                     const Snapshot& snapshot, std::vector<PartFeature>& features);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_FEATURISER_H_
