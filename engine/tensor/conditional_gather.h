#ifndef SPARSECORE_ENGINE_TENSOR_CONDITIONAL_GATHER_H_
#define SPARSECORE_ENGINE_TENSOR_CONDITIONAL_GATHER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/tensor/embedding_table.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// A tile's live features in a fixed shape, for back ends that want one. Both arrays are
// [tokens x per_token]. Padding has the slot EmbeddingTable::kPruned and the value 0.
struct GatheredTile {
  size_t per_token = 0;
  std::vector<uint32_t> slots;
  std::vector<float> values;
};

// Drops the features whose rows are pruned and packs the rest. `per_token` is the least power of
// two that loses nothing, so that a device meets few shapes.
GatheredTile ConditionalGather(const Tile& tile, const EmbeddingTable& table);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_TENSOR_CONDITIONAL_GATHER_H_
