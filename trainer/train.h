#ifndef SPARSECORE_TRAINER_TRAIN_H_
#define SPARSECORE_TRAINER_TRAIN_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/detect/thresholds.h"
#include "engine/events/parser_settings.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"
#include "trainer/evaluation/evaluation.h"
#include "trainer/recipe.h"
#include "trainer/sparsify/schedule.h"

namespace sparsecore {

struct TrainOptions {
  Preset preset = Preset::kCompact;
  bool dense = false;  // Prune nothing: slower and larger, for comparison.
  // Prune whole heads and channels first. Only that saves work on an NPU; it may cost accuracy.
  bool structured = false;
  Schedule schedule = Schedule::kCubic;
  uint64_t seed = 1;  // Repeats exactly on one build and SIMD target, at any number of threads.
  int threads = 0;    // 0 uses every core.
  int64_t steps = 0;  // 0 picks a number from the preset and the amount of data.
  AlertBudget budget;
  Defence defence = Defence::kPadding;
  Offload offload;  // On a card, a seed does not repeat exactly.
};

// Fewer say too little about what is normal, when there is nothing else to go by.
inline constexpr size_t kLeastEventsWithoutAttacks = 40;

struct Trained {
  Model model;
  Memory memory;
  Evaluation validation;
  int64_t training_events = 0;
  int64_t steps = 0;
  int step_backs = 0;
  std::vector<std::string> warnings;  // For the user.
};

// Trains, prunes and picks a threshold. `examples` are in time order and were read with `parser`.
// With no attack among them, the model has only its baseline. Fails, naming the remedy, if too few
// are normal.
absl::StatusOr<Trained> Train(std::span<const Example> examples, const ParserSettings& parser,
                              const TrainOptions& options, const ProgressCallback& progress = {});

// The same with a recipe of one's own in place of the preset's.
absl::StatusOr<Trained> TrainWithRecipe(std::span<const Example> examples,
                                        const ParserSettings& parser, const Recipe& recipe,
                                        const TrainOptions& options,
                                        const ProgressCallback& progress = {});

// The same for a caller that has a Memory already: `memory` is left empty, and no event is copied.
absl::StatusOr<Trained> TrainWithoutMemory(const Selection& examples, const ParserSettings& parser,
                                           const Recipe& recipe, const TrainOptions& options,
                                           const ProgressCallback& progress = {});

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_TRAIN_H_
