#ifndef SPARSECORE_TRAINER_RECIPE_H_
#define SPARSECORE_TRAINER_RECIPE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "engine/base/random.h"
#include "engine/model/weights.h"
#include "trainer/step/optimiser.h"
#include "trainer/step/training_step.h"

namespace sparsecore {

struct Progress {
  int64_t step = 0;
  int64_t steps = 0;  // May change, as when sparsity steps back.
  double loss = 0;
  double sparsity = 0;  // Overall.
};

// Called on the thread that started the training, many times a second. Returning false stops the
// training, which then fails with Cancelled.
using ProgressCallback = std::function<bool(const Progress&)>;

enum class Preset : uint8_t { kCompact, kLarge };

// Against evasion. Each includes those before it. docs/figures.md has their gains and costs.
enum class Defence : uint8_t {
  kNone,
  kNoise,      // Features are dropped, rescaled and added in training.
  kPadding,    // Events are padded with benign words or fields in training.
  kSmoothing,  // Scores are smoothed toward stored Neighbours.
};

// How a network trains that is too large to hold dense. Its matrices start at their final sparsity,
// with random blocks. In each stage, some pruned blocks are trained from zero beside the live ones,
// and those that outgrow a live block take its place.
struct Regrowth {
  double candidates = 0;  // For each live block. More explores faster, in more memory.
  // These replace the recipe's. An output has far fewer weights, so each must move further.
  float matrix_rate = 0;
  size_t events_per_tile = 0;
};

// A preset's network, and how it is trained. The same for every kind of log.
struct Recipe {
  static Recipe For(Preset preset);

  // In proportion to the root of `events`, within the bounds: a small set needs more passes than a
  // large one to learn through the noise and the padding.
  int64_t StepsFor(size_t events) const;

  StepOptions StepFor(Defence defence) const;

  // The recipe to follow, with its regrowth applied or dropped.
  Recipe Starting(bool dense) const;
  Optimiser::Moments moments() const {
    return regrowth ? Optimiser::Moments::kPacked : Optimiser::Moments::kFloat;
  }
  // A model of this shape that knows nothing.
  Model Blank(const ParserSettings& parser) const;

  Shape shape;
  size_t max_tokens = 0;
  size_t batch = 0;
  double steps_per_root = 0;
  int64_t least_steps = 0;
  int64_t most_steps = 0;
  LearningRates rates;
  size_t events_per_tile = Tile::kMaxEvents;  // As in StepOptions.
  std::optional<Regrowth> regrowth;           // Without it, training starts dense.
};

// Random weights, of which `mask` is live.
Weights InitialWeights(const Shape& shape, const Mask& mask, Random& random);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_RECIPE_H_
