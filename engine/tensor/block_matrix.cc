#include "engine/tensor/block_matrix.h"

#include <algorithm>

namespace sparsecore {

std::vector<bool> BlockMatrix::Mask() const {
  std::vector<bool> mask(capacity());
  for (size_t band = 0; band < bands(); ++band) {
    for (size_t block = starts[band]; block < starts[band + 1]; ++block) {
      mask[band * inputs + block_inputs[block]] = true;
    }
  }
  return mask;
}

BlockMatrix BlockMatrix::Select(const std::vector<bool>& mask) const {
  BlockMatrix selected{.inputs = inputs, .bias = bias};
  selected.values.resize(std::count(mask.begin(), mask.end(), true) * kBlockHeight);
  selected.block_inputs.reserve(selected.values.size() / kBlockHeight);
  for (size_t band = 0; band < bands(); ++band) {
    size_t block = starts[band];
    for (uint32_t input = 0; input < inputs; ++input) {
      const bool present = block < starts[band + 1] && block_inputs[block] == input;
      if (mask[band * inputs + input]) {
        if (present) {
          std::copy_n(&values[block * kBlockHeight], kBlockHeight,
                      &selected.values[selected.blocks() * kBlockHeight]);
        }
        selected.block_inputs.push_back(input);
      }
      if (present) ++block;
    }
    selected.starts.push_back(static_cast<uint32_t>(selected.blocks()));
  }
  return selected;
}

BlockMatrix BlockMatrix::Empty(size_t outputs, size_t inputs) {
  return {.inputs = inputs,
          .starts = std::vector<uint32_t>(outputs / kBlockHeight + 1),
          .bias = Floats(outputs)};
}

}  // namespace sparsecore
