#ifndef SPARSECORE_ENGINE_KERNELS_KERNELS_H_
#define SPARSECORE_ENGINE_KERNELS_KERNELS_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "engine/tensor/block_matrix.h"
#include "engine/tensor/embedding_table.h"
#include "engine/tensor/int8_matrix.h"
#include "engine/tensor/panel.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// What a product does with its result, while that is still in registers.
enum class Epilogue : uint8_t {
  kStore,     // out = W in + bias
  kRelu,      // out = max(0, W in + bias)
  kResidual,  // out += W in + bias
};

inline constexpr float kNormEpsilon = 1e-5F;
inline constexpr float kLeastInt8Span = 1e-20F;  // Stands in for the range of a constant column.

// Multi-head attention within each event of a tile. `keys` and `values` are [width x tokens].
// `queries` is the same, or [width x events] in the CLS kernels. Heads are a multiple of 8 wide.
template <typename T>
struct QkvView {
  PanelView<T> queries;
  PanelView<T> keys;
  PanelView<T> values;
};
using Qkv = QkvView<float>;
using ConstQkv = QkvView<const float>;

struct AttentionShape {
  size_t heads = 0;
  std::span<const uint32_t> starts;  // As in Tile.

  // Attention weights are kept as [heads * tokens x kMaxTokens], at [head * tokens + key][query
  // within its event]; the CLS kernels keep them as [heads x tokens].
};

struct AdamStep {
  float rate = 0;  // With the bias correction folded in.
  float mean_decay = 0;
  float variance_decay = 0;
  float epsilon = 0;
  float shrink = 1;  // Multiplies the weights: decoupled weight decay.
};

// Adam's mean and variance in the room of one float, as two bfloat16 numbers.
inline float PackMoments(float mean, float variance) {
  const auto top_of = [](float value) { return (std::bit_cast<uint32_t>(value) + 0x8000) >> 16; };
  return std::bit_cast<float>(top_of(mean) << 16 | top_of(variance));
}
inline std::pair<float, float> UnpackMoments(float moments) {
  const auto packed = std::bit_cast<uint32_t>(moments);
  return {std::bit_cast<float>(packed >> 16 << 16), std::bit_cast<float>(packed << 16)};
}

// The arithmetic of the network, each forward kernel beside its backward one. `d_x` is the loss's
// gradient with respect to `x`. Outputs are overwritten, and must not overlap inputs, except where
// the comment says that they are added to. All are thread-safe.
struct Kernels {
  // out [tokens x width] = the tile's triplets times the table.
  void (*embed)(const Tile& tile, const EmbeddingTable& table, Panel out);
  // Adds to the rows that `d_table` has. `d_out` is [tokens x width].
  void (*embed_backward)(std::span<const Triplet> triplets, ConstPanel d_out,
                         EmbeddingTable& d_table);

  void (*transpose)(ConstPanel in, Panel out);

  // in [inputs x n], out [8 * bands x n]. The dense kernel needs every block to be live, and gives
  // the same bits as the sparse one.
  void (*sparse_product)(ConstBands weights, ConstPanel in, Epilogue epilogue, Panel out);
  void (*dense_product)(ConstBands weights, ConstPanel in, Epilogue epilogue, Panel out);
  // The same in integers. Each column of `in` is first rounded to 256 steps between its own least
  // and greatest value, in `scratch`, which has kMaxLanes floats for each input. It gives the same
  // bits on every target that has it, and is null on the others.
  void (*int8_product)(Int8Bands weights, ConstPanel in, Epilogue epilogue, float* scratch,
                       Panel out);
  // Adds to `d_in`.
  void (*product_backward_input)(ConstBands weights, ConstPanel d_out, Panel d_in);
  // Adds to the blocks that `d_weights` has, and to the bias of each band that has any.
  void (*product_backward_weights)(ConstPanel in, ConstPanel d_out, Bands d_weights);
  // Zeroes `d_out` where `out` is zero.
  void (*relu_backward)(ConstPanel out, Panel d_out);

  // Gives each column zero mean and unit variance; `scale` [1 x n] gets what it was multiplied by.
  // There is no gain or shift to learn: the product that always follows subsumes them.
  void (*normalise)(ConstPanel in, Panel out, Panel scale);
  // Adds to `d_in`.
  void (*normalise_backward)(ConstPanel out, ConstPanel scale, ConstPanel d_out, Panel d_in);

  void (*attend)(AttentionShape shape, ConstQkv in, Panel weights, Panel out);
  void (*attend_backward)(AttentionShape shape, ConstQkv in, ConstPanel weights, ConstPanel d_out,
                          Qkv d_in);
  // The same with only each event's first token asking.
  void (*attend_cls)(AttentionShape shape, ConstQkv in, Panel weights, Panel out);
  void (*attend_cls_backward)(AttentionShape shape, ConstQkv in, ConstPanel weights,
                              ConstPanel d_out, Qkv d_in);

  // Updates the last three arrays, which are as long as `gradient`, and zeroes `gradient`.
  void (*adam)(const AdamStep& step, std::span<float> gradient, float* mean, float* variance,
               float* weights);
  // The same in less memory. Each of `moments` holds the rounded top 16 bits of a mean, and below
  // them those of a variance.
  void (*packed_adam)(const AdamStep& step, std::span<float> gradient, float* moments,
                      float* weights);
};

// For the best instruction set that this processor has.
const Kernels& FastKernels();
const char* FastKernelsTarget();

// Plain loops: the definition of each kernel, and its test.
const Kernels& ReferenceKernels();

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_KERNELS_KERNELS_H_
