#ifndef SPARSECORE_TRAINER_INCREMENTAL_FINE_TUNE_H_
#define SPARSECORE_TRAINER_INCREMENTAL_FINE_TUNE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"
#include "trainer/incremental/learn.h"
#include "trainer/progress.h"
#include "trainer/step/optimiser.h"
#include "trainer/thread_pool.h"

namespace sparsecore {

struct FineTuneOptions {
  uint64_t seed = 1;
  // Without it the new is learnt at the cost of the old. Off only to measure that.
  bool rehearse = true;
  // The large epsilon keeps a row still when its gradient is slight.
  LearningRates rates = {.embedding = 3.6e-2F, .matrices = 4.8e-3F, .epsilon = 1e-3F};
};

struct FineTuned {
  Model model;
  ChangedChannels changed;
  int64_t steps = 0;
};

// Teaches a copy of `live` the feedback while rehearsing `replay`; neither is empty. It has the
// same features, threshold and number of live weights.
absl::StatusOr<FineTuned> FineTune(const Model& live, const Selection& feedback,
                                   const Selection& replay, const FineTuneOptions& options,
                                   ThreadPool& pool, const ProgressCallback& progress = {});

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_INCREMENTAL_FINE_TUNE_H_
