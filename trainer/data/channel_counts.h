#ifndef SPARSECORE_TRAINER_DATA_CHANNEL_COUNTS_H_
#define SPARSECORE_TRAINER_DATA_CHANNEL_COUNTS_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/model/model.h"
#include "engine/tensor/triplet_tensor.h"
#include "trainer/data/example.h"
#include "trainer/thread_pool.h"

namespace sparsecore {

// For each feature channel, how many of `examples` activate it. The model's weights are not used.
// The visitors, if given, are shown each digest and each tile, which saves a pass of their own.
using TileVisitor = std::function<void(const Tile& tile, size_t first, size_t worker)>;
using DigestVisitor = std::function<void(const Digest& digest, size_t index, size_t worker)>;
std::vector<uint32_t> CountChannels(const Model& model, const Selection& examples, ThreadPool& pool,
                                    const TileVisitor& see_tile = {},
                                    const DigestVisitor& see_digest = {});

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_CHANNEL_COUNTS_H_
