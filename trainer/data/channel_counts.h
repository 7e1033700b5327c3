#ifndef SPARSECORE_TRAINER_DATA_CHANNEL_COUNTS_H_
#define SPARSECORE_TRAINER_DATA_CHANNEL_COUNTS_H_

#include <cstdint>
#include <vector>

#include "engine/model/model.h"
#include "trainer/data/example.h"
#include "trainer/thread_pool.h"

namespace sparsecore {

// For each feature channel, how many of `examples` activate it. The model's weights are not used.
std::vector<uint32_t> CountChannels(const Model& model, const Selection& examples,
                                    ThreadPool& pool);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_CHANNEL_COUNTS_H_
