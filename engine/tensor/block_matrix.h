#ifndef SPARSECORE_ENGINE_TENSOR_BLOCK_MATRIX_H_
#define SPARSECORE_ENGINE_TENSOR_BLOCK_MATRIX_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/tensor/panel.h"

namespace sparsecore {

// Matrices are pruned in blocks of this many outputs by one input.
inline constexpr size_t kBlockHeight = 8;

// Some consecutive bands of a BlockMatrix.
template <typename T>
struct BandsView {
  size_t count = 0;
  const uint32_t* starts = nullptr;        // count + 1 indices into the two arrays below.
  const uint32_t* block_inputs = nullptr;  // Of the whole matrix.
  T* values = nullptr;                     // Of the whole matrix.
  T* bias = nullptr;                       // From the first of these bands.
};

using Bands = BandsView<float>;
using ConstBands = BandsView<const float>;

// A linear layer that stores only its live blocks. A band is kBlockHeight consecutive outputs, and
// lists its blocks by rising input. Being listed is what makes a block live, whatever its values.
struct BlockMatrix {
  size_t inputs = 0;
  std::vector<uint32_t> starts{0};     // Each band's first block, then the number of blocks.
  std::vector<uint32_t> block_inputs;  // For each block.
  Floats values;                       // kBlockHeight for each block.
  Floats bias;                         // For each output.

  size_t outputs() const { return bias.size(); }
  size_t bands() const { return starts.size() - 1; }
  size_t blocks() const { return block_inputs.size(); }
  size_t capacity() const { return bands() * inputs; }
  bool dense() const { return blocks() == capacity(); }

  ConstBands View(size_t first_band, size_t count) const {
    return {count, &starts[first_band], block_inputs.data(), values.data(),
            bias.data() + first_band * kBlockHeight};
  }
  Bands MutableView(size_t first_band, size_t count) {
    return {count, &starts[first_band], block_inputs.data(), values.data(),
            bias.data() + first_band * kBlockHeight};
  }

  // Which blocks are live, at [band * inputs + input].
  std::vector<bool> Mask() const;

  // A copy with exactly the blocks of `mask`. Those that this matrix lacks are zero.
  BlockMatrix Select(const std::vector<bool>& mask) const;

  // A matrix with no live block and a zero bias.
  static BlockMatrix Empty(size_t outputs, size_t inputs);

  bool operator==(const BlockMatrix&) const = default;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_TENSOR_BLOCK_MATRIX_H_
