#include "trainer/recipe.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/features/featuriser.h"

namespace sparsecore {

Recipe Recipe::For(Preset preset) {
  const size_t channels = FeatureSpace().channels;
  if (preset == Preset::kLarge) {
    return {.shape = {.channels = channels,
                      .embedding_width = 64,
                      .width = 1024,
                      .layers = 4,
                      .heads = 8,
                      .feed_forward = 4096,
                      .head_width = 256},
            .max_tokens = kMaxTokens,
            .batch = 32,
            .steps_per_root = 8,
            .least_steps = 160,
            .most_steps = 800,
            .rates = {.embedding = 1e-2F, .matrices = 2e-4F, .weight_decay = 0.1F},
            .events_per_tile = 8,
            .regrowth = Regrowth{.candidates = 0.1, .matrix_rate = 1e-3F, .events_per_tile = 2}};
  }
  return {.shape = {.channels = channels,
                    .embedding_width = 64,
                    .width = 64,
                    .layers = 2,
                    .heads = 4,
                    .feed_forward = 128,
                    .head_width = 64},
          .max_tokens = 16,
          .batch = 128,
          .steps_per_root = 30,
          .least_steps = 1600,
          .most_steps = 16'000,
          .rates = {.embedding = 5e-3F, .matrices = 1e-2F, .weight_decay = 0.02F}};
}

int64_t Recipe::StepsFor(size_t events) const {
  const auto steps = static_cast<int64_t>(steps_per_root * std::sqrt(events));
  return std::clamp(steps, least_steps, most_steps);
}

StepOptions Recipe::StepFor(Defence defence) const {
  StepOptions step{.events_per_tile = events_per_tile,
                   .drop_history = 0.02,
                   .drop_forest = 0.3,
                   .estrange = 0.03};
  if (defence >= Defence::kNoise) {
    step.drop_feature = 0.15;
    step.noise = 0.04;
  }
  if (defence >= Defence::kPadding) {
    step.pad_attacks = 0.35;
    step.pad_normal = 0.55;
  }
  return step;
}

Recipe Recipe::Starting(bool dense) const {
  Recipe recipe = *this;
  if (dense) recipe.regrowth.reset();
  if (recipe.regrowth) {
    recipe.rates.matrices = regrowth->matrix_rate;
    recipe.events_per_tile = regrowth->events_per_tile;
  }
  return recipe;
}

Model Recipe::Blank(const ParserSettings& parser) const {
  return {.parser = parser,
          .features = {.channels = shape.channels, .max_tokens = max_tokens},
          .weights = Weights::Empty(shape)};
}

Weights InitialWeights(const Shape& shape, const Mask& mask, Random& random) {
  // Small, so that a row's magnitude soon says how much it has learnt.
  constexpr double kEmbeddingRange = 0.05;
  const auto fill = [&](std::span<float> values, double range) {
    for (float& value : values) value = static_cast<float>(random.Uniform(-range, range));
  };
  Weights weights = Weights::Empty(shape).Select(mask);
  fill(std::span(weights.embedding.values).subspan(shape.embedding_width), kEmbeddingRange);
  for (BlockMatrix& matrix : weights.matrices) fill(matrix.values, 1 / std::sqrt(matrix.inputs));
  fill(std::span(weights.readout).first(shape.head_width), 1 / std::sqrt(shape.head_width));
  return weights;
}

}  // namespace sparsecore
