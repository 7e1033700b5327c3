#ifndef SPARSECORE_TRAINER_INCREMENTAL_FINE_TUNE_H_
#define SPARSECORE_TRAINER_INCREMENTAL_FINE_TUNE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "engine/base/thread_pool.h"
#include "engine/detect/thresholds.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"
#include "trainer/incremental/learn.h"
#include "trainer/incremental/replay.h"
#include "trainer/recipe.h"
#include "trainer/step/optimiser.h"

namespace sparsecore {

struct FineTuneOptions {
  uint64_t seed = 1;
  AlertBudget budget;  // Sets the threshold that the feedback must get past.
  // Hidden channels can learn more than embedding rows alone, and move more of the other events.
  bool tune_hidden = true;
  // Without replay, the model forgets old attacks. Turn it off only to measure that.
  bool use_replay = true;
  // The large epsilon keeps a row still when its gradient is slight.
  LearningRates rates = {.embedding = 3.6e-2F, .matrices = 4.8e-3F, .epsilon = 1e-3F};
  Offload offload;
};

struct FineTuned {
  Model model;
  ChangedChannels changed;
  int64_t steps = 0;
};

// Teaches a copy of `live` the feedback mixed with `replay`; neither is empty. It has the
// same features, threshold and number of live weights.
absl::StatusOr<FineTuned> FineTune(const Model& live, const Selection& feedback,
                                   const ReplayStatistics& replay, const FineTuneOptions& options,
                                   ThreadPool& pool, const ProgressCallback& progress = {});

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_INCREMENTAL_FINE_TUNE_H_
