#include "engine/features/forest.h"

#include <algorithm>

namespace sparsecore {

// Each step of a walk waits for the one before, often on a slow cache. So many trees take each
// step together.
float Forest::Logit(std::span<const float> values) const {
  constexpr size_t kAbreast = 64;
  constexpr size_t kSummedTogether = 8;
  float sum = 0;
  for (size_t first = 0; first < trees.size(); first += kAbreast) {
    const auto some = std::span(trees).subspan(first, std::min(kAbreast, trees.size() - first));
    std::array<uint32_t, kAbreast> nodes;
    nodes.fill(1);
    for (size_t depth = 0; depth < kDepth; ++depth) {
#pragma GCC unroll 4
      for (size_t i = 0; i < some.size(); ++i) {
        const Split& split = some[i].splits[nodes[i]];
        nodes[i] = 2 * nodes[i] + static_cast<uint32_t>(values[split.input] >= split.cut);
      }
    }
    for (size_t i = 0; i < some.size();) {
      float part = 0;
      for (const size_t end = std::min(i + kSummedTogether, some.size()); i < end; ++i) {
        part += some[i].leaves[nodes[i] - kLeaves];
      }
      sum += part;
    }
  }
  return sum;
}

}  // namespace sparsecore
