#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DENSE_MODEL_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DENSE_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/backend/ascend/cann/half.h"
#include "engine/model/weights.h"

namespace sparsecore::ascend {

// The Cube unit multiplies dense tiles of this many rows and columns.
inline constexpr int64_t kCubeTile = 16;

// Where a product's [outputs x inputs] weights and its bias start in DenseModel::image.
struct DenseLinear {
  int64_t outputs = 0;
  int64_t inputs = 0;
  size_t weights = 0;
  size_t bias = 0;
};

struct DenseLayer {
  int64_t heads = 0;
  // Every head's queries, then keys, then values. In the last layer only CLS asks, so its queries
  // stand apart.
  DenseLinear qkv;
  std::optional<DenseLinear> cls_queries;
  DenseLinear mix;
  DenseLinear expand;
  DenseLinear contract;
};

// A network as a card runs it. Scattered zeros save nothing there, so matrices are dense. What does
// save work is done here: a head or a hidden channel that nothing reads is dropped, one that
// nothing writes becomes part of the next bias, and the rest are padded with zeros to whole tiles.
struct DenseModel {
  static DenseModel From(const Weights& weights);

  // Of the encoder and the head, for one event padded to `tokens`.
  int64_t MultiplyAdds(int64_t tokens) const;

  // From one event's outputs of `hidden`. It is not finite if they or anything before overflowed.
  float Logit(const Half* outputs) const;

  int64_t rows = 0;  // Of the embedding table, which has only the live ones and kPruned.
  int64_t embedding_width = 0;
  int64_t width = 0;
  int64_t head_size = 0;
  int64_t real_head_size = 0;  // Before padding.

  size_t table = 0;
  size_t slot_list = 0;  // uint32 [channels], for our kernel.
  size_t ones = 0;       // See NormScale.
  size_t zeros = 0;
  std::optional<DenseLinear> projection;
  std::vector<DenseLayer> layers;
  DenseLinear hidden;

  std::vector<Half> image;  // All of the above, as they lie in the card's memory.

  // These stay on the host. The readout is less work than a launch.
  SlotMap slots;
  std::vector<float> readout;  // For each output of `hidden`, then a bias.
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DENSE_MODEL_H_
