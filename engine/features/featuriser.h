#ifndef SPARSECORE_ENGINE_FEATURES_FEATURISER_H_
#define SPARSECORE_ENGINE_FEATURES_FEATURISER_H_

#include <cstdint>
#include <vector>

#include "engine/features/digest.h"
#include "engine/features/feature_space.h"
#include "engine/features/snapshot.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// A feature, with the part of the event that it came from.
struct PartFeature {
  uint32_t part = 0;  // As in Digest.
  uint32_t channel = 0;
  float value = 0;
};

// Adds one event to `batch`. Scoring and training both come through here.
void Featurise(const FeatureSpace& space, const Digest& digest, const Snapshot& snapshot,
               TripletTensor& batch);

// Overwrites `features` with the same features, by part instead of by token.
void FeaturiseByPart(const FeatureSpace& space, const Digest& digest, const Snapshot& snapshot,
                     std::vector<PartFeature>& features);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_FEATURISER_H_
