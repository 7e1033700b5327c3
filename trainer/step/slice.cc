#include "trainer/step/slice.h"

#include <algorithm>

#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

std::vector<Slice> SliceWeights(const Weights& weights) {
  // Small enough to share out evenly; large enough that a product's input, once fetched, is reused.
  constexpr size_t kBandsPerSlice = 16;
  constexpr size_t kGroupsPerSlice = 128;

  std::vector<Slice> slices;
  for (size_t matrix = 0; matrix < weights.matrices.size(); ++matrix) {
    const BlockMatrix& blocks = weights.matrices[matrix];
    for (size_t first = 0; first < blocks.bands(); first += kBandsPerSlice) {
      const size_t end = std::min(first + kBandsPerSlice, blocks.bands());
      if (blocks.starts[first] == blocks.starts[end]) continue;
      slices.push_back({Slice::Part::kMatrix, matrix, first, end});
    }
  }
  for (size_t first = 0; first * kChannelsPerGroup < weights.shape.channels;
       first += kGroupsPerSlice) {
    slices.push_back({Slice::Part::kEmbedding, 0, first, first + kGroupsPerSlice});
  }
  if (!weights.readout.empty()) slices.push_back({Slice::Part::kReadout});
  return slices;
}

}  // namespace sparsecore
