#include "trainer/step/training_step.h"

#include <algorithm>
#include <array>
#include <vector>

#include "engine/features/featuriser.h"

namespace sparsecore {

void TrainingStep::Featurise(std::span<const Lesson> lessons, const Model& model, Random random,
                             Shard& shard) const {
  const Snapshot unknown;
  shard.features.Reset(model.features.channels);
  size_t first = 0;  // Of the event's triplets.
  for (const Lesson& lesson : lessons) {
    const bool hide_history = !lesson.exact && random.Chance(options_.drop_history);
    const Snapshot& history = lesson.history != nullptr ? *lesson.history : lesson.example->history;
    sparsecore::Featurise(model.features, shard.reader.Read(*lesson.example, model.parser),
                          hide_history ? unknown : history, shard.features);
    std::vector<Triplet>& triplets = shard.features.tiles().front().triplets;
    if (!lesson.exact) {
      const auto hidden = std::ranges::remove_if(
          std::span(triplets).subspan(first),
          [&](const Triplet&) { return random.Chance(options_.drop_feature); });
      triplets.resize(triplets.size() - hidden.size());
    }
    first = triplets.size();
  }
  shard.features.Group();
}

double TrainingStep::Run(std::span<const Lesson> batch, const LearningRates& rates,
                         Optimiser& optimiser, Model& model) {
  ++steps_;
  const size_t per_tile = options_.events_per_tile;
  shards_.resize((batch.size() + per_tile - 1) / per_tile);
  std::vector<const Tile*> tiles(shards_.size());

  pool_.For(shards_.size(), [&](size_t index, size_t /*worker*/) {
    Shard& shard = shards_[index];
    const size_t first = index * per_tile;
    const auto lessons = batch.subspan(first, std::min(per_tile, batch.size() - first));
    Featurise(lessons, model, Random(Combine(seed_, steps_, index)), shard);
    std::array<Target, Tile::kMaxEvents> targets;
    std::ranges::transform(lessons, targets.begin(), &Lesson::target);
    tiles[index] = &shard.features.tiles().front();
    shard.loss = Backpropagate(shard.network, model.weights, *tiles[index], targets,
                               1.0F / static_cast<float>(batch.size()));
  });

  optimiser.BeginStep(rates);
  pool_.For(optimiser.slices().size(), [&](size_t index, size_t /*worker*/) {
    const Slice& slice = optimiser.slices()[index];
    for (const Shard& shard : shards_) shard.network.AddGradient(slice, optimiser.gradient());
    optimiser.Update(slice, tiles, model.weights);
  });

  double loss = 0;
  for (const Shard& shard : shards_) loss += shard.loss;
  return loss;
}

}  // namespace sparsecore
