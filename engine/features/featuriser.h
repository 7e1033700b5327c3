#ifndef SPARSECORE_ENGINE_FEATURES_FEATURISER_H_
#define SPARSECORE_ENGINE_FEATURES_FEATURISER_H_

#include "engine/features/digest.h"
#include "engine/features/feature_space.h"
#include "engine/features/snapshot.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// Adds one event to `batch`. Scoring and training both come through here.
void Featurise(const FeatureSpace& space, const Digest& digest, const Snapshot& snapshot,
               TripletTensor& batch);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_FEATURISER_H_
