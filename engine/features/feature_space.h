#ifndef SPARSECORE_ENGINE_FEATURES_FEATURE_SPACE_H_
#define SPARSECORE_ENGINE_FEATURES_FEATURE_SPACE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// The newest featuriser. Any change to the features of an event needs the next number, with the
// earlier behaviour kept for the models that name it. Version 2 adds the form of a name=value.
inline constexpr uint32_t kFeaturiserVersion = 2;

// The featuriser's settings and fitted tables. Part of the model; only a full training refits it.
struct FeatureSpace {
  static constexpr size_t kMinTokens = 8;

  uint32_t version = kFeaturiserVersion;
  size_t channels = 128'547;
  // Not counting those of earlier events. With fewer, more fields share one, and scoring is faster.
  size_t max_tokens = kMaxTokens;

  // For each quantity that training saw, its quantiles, strictly rising.
  absl::flat_hash_map<uint64_t, std::vector<double>> knots;
  // Words that training saw often, and numbers that it saw on many occasions. Any other also gives
  // a "rare" feature.
  absl::flat_hash_set<uint64_t> common;
  // Fields that only ever count up, such as row numbers. They would tell a model when an event
  // happened, so they are masked like timestamps.
  absl::flat_hash_set<uint64_t> counters;

  bool operator==(const FeatureSpace&) const = default;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_FEATURE_SPACE_H_
