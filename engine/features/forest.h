#ifndef SPARSECORE_ENGINE_FEATURES_FOREST_H_
#define SPARSECORE_ENGINE_FEATURES_FOREST_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace sparsecore {

// Gradient-boosted trees over an event's numbers and flags. They find the sharp cuts and the
// crosses of numbers that the network is slow to learn. Their logit is one more feature, so the
// network still decides how far to trust them, and fine-tuning can overrule them.
struct Forest {
  static constexpr size_t kDepth = 7;
  static constexpr size_t kLeaves = size_t{1} << kDepth;
  static constexpr size_t kMaxInputs = 1024;
  static constexpr float kMissing = std::numeric_limits<float>::lowest();

  // An event goes right if its input is at least `cut`. By default, none does.
  struct Split {
    uint32_t input = 0;
    float cut = std::numeric_limits<float>::infinity();

    bool operator==(const Split&) const = default;
  };

  // Complete, so that a walk takes no branch. Node n has the children 2n and 2n + 1; the root is 1.
  struct Tree {
    std::array<Split, kLeaves> splits{};
    std::array<float, kLeaves> leaves{};
    // An odd number of cache lines, so that the roots of all trees don't compete for a few sets.
    std::array<char, 64> padding{};

    bool operator==(const Tree&) const = default;
  };

  // `values` has one for each of `inputs`, or kMissing.
  float Logit(std::span<const float> values) const;

  bool empty() const { return trees.empty(); }

  absl::flat_hash_map<uint64_t, uint32_t> inputs;  // Numbers the features that the trees test.
  std::vector<Tree> trees;

  bool operator==(const Forest&) const = default;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_FOREST_H_
