#include "engine/tensor/int8_matrix.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sparsecore {

Int8Matrix Int8Matrix::From(const BlockMatrix& matrix) {
  constexpr size_t kBlocks = Int8Group::kBlocks;
  Int8Matrix rounded;
  rounded.groups.reserve(matrix.blocks() / kBlocks + matrix.bands());
  for (size_t band = 0; band < matrix.bands(); ++band) {
    const size_t first = matrix.starts[band];
    const size_t blocks = matrix.starts[band + 1] - first;
    rounded.groups.resize(rounded.groups.size() + (blocks + kBlocks - 1) / kBlocks);
    Int8Group* const groups = rounded.groups.data() + rounded.starts.back();
    rounded.starts.push_back(static_cast<uint32_t>(rounded.groups.size()));
    for (size_t i = 0; i < blocks; ++i) {
      groups[i / kBlocks].inputs[i % kBlocks] =
          static_cast<uint16_t>(matrix.block_inputs[first + i]);
    }
    for (size_t row = 0; row < kBlockHeight; ++row) {
      const auto weight = [&](size_t i) { return matrix.values[(first + i) * kBlockHeight + row]; };
      float largest = Int8Group::kLargestWeight * std::numeric_limits<float>::min();
      for (size_t i = 0; i < blocks; ++i) largest = std::max(largest, std::abs(weight(i)));
      Int8Output output = {.scale = largest / Int8Group::kLargestWeight,
                           .bias = matrix.bias[band * kBlockHeight + row]};
      for (size_t i = 0; i < blocks; ++i) {
        const auto whole = static_cast<int8_t>(std::lrint(weight(i) / output.scale));
        groups[i / kBlocks].weights[row][i % kBlocks] = whole;
        output.weight_sum += whole;
      }
      rounded.outputs.push_back(output);
    }
  }
  return rounded;
}

}  // namespace sparsecore
