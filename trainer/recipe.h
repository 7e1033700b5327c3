#ifndef SPARSECORE_TRAINER_RECIPE_H_
#define SPARSECORE_TRAINER_RECIPE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/base/random.h"
#include "engine/model/weights.h"
#include "trainer/step/optimiser.h"
#include "trainer/step/training_step.h"

namespace sparsecore {

enum class Preset : uint8_t { kCompact, kLarge };

// A preset's network, and how it is trained. The same for every kind of log.
struct Recipe {
  static Recipe For(Preset preset);

  // About `epochs` passes over the data, within the bounds.
  int64_t StepsFor(size_t events) const;

  Shape shape;
  size_t max_tokens = 0;
  size_t batch = 0;
  int64_t epochs = 0;
  int64_t least_steps = 0;
  int64_t most_steps = 0;
  LearningRates rates;
  StepOptions step;
};

// Random weights, with every block live, and the embedding rows of `rows`.
Weights InitialWeights(const Shape& shape, const std::vector<bool>& rows, Random& random);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_RECIPE_H_
