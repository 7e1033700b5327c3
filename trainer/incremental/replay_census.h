#ifndef SPARSECORE_TRAINER_INCREMENTAL_REPLAY_CENSUS_H_
#define SPARSECORE_TRAINER_INCREMENTAL_REPLAY_CENSUS_H_

#include <cstdint>
#include <vector>

#include "engine/base/random.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"
#include "trainer/thread_pool.h"

namespace sparsecore {

// All that a round needs to know of the replay memory before it starts. Passes over the memory are
// most of a round's time, so this takes just one.
struct ReplayCensus {
  struct Group {
    Selection examples;
    std::vector<float> logits;             // The live model's, for each.
    std::vector<float> lifts;              // As in Assessment.
    std::vector<uint32_t> channel_counts;  // As CountChannels() gives them.
  };

  Group normal;   // A sample: more would cost time, and hold the old scores no better.
  Group lessons;  // Attacks, and earlier feedback.
};

ReplayCensus TakeCensus(const Model& live, const Selection& replay, Random& random,
                        ThreadPool& pool);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_INCREMENTAL_REPLAY_CENSUS_H_
