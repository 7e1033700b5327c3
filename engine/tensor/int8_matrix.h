#ifndef SPARSECORE_ENGINE_TENSOR_INT8_MATRIX_H_
#define SPARSECORE_ENGINE_TENSOR_INT8_MATRIX_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/tensor/block_matrix.h"

namespace sparsecore {

// Four blocks of one band, as a processor multiplies them: four bytes by four, into one sum.
struct Int8Group {
  static constexpr size_t kBlocks = 4;
  // With a seventh bit to spare, two products of bytes fit 16 bits. Processors that lack a 32-bit
  // dot product then give the same sums.
  static constexpr int kLargestWeight = 63;

  std::array<std::array<int8_t, kBlocks>, kBlockHeight> weights{};  // By output, then block.
  std::array<uint16_t, kBlocks> inputs{};
};

// What turns one output's integer sum back into a float.
struct Int8Output {
  float scale = 0;       // Of its weights.
  float weight_sum = 0;  // As integers.
  float bias = 0;
};

// Some consecutive bands of an Int8Matrix.
struct Int8Bands {
  size_t count = 0;
  const uint32_t* starts = nullptr;     // count + 1 indices into `groups`.
  const Int8Group* groups = nullptr;    // Of the whole matrix.
  const Int8Output* outputs = nullptr;  // From the first of these bands.
};

// A BlockMatrix with each output's weights rounded to small integers. It is made when a model is
// loaded, and never stored. A band's last group is filled up with zeros.
struct Int8Matrix {
  static Int8Matrix From(const BlockMatrix& matrix);

  Int8Bands View(size_t first_band, size_t count) const {
    return {count, &starts[first_band], groups.data(), &outputs[first_band * kBlockHeight]};
  }

  std::vector<uint32_t> starts{0};  // Each band's first group, then the number of groups.
  std::vector<Int8Group> groups;
  std::vector<Int8Output> outputs;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_TENSOR_INT8_MATRIX_H_
