#include "trainer/step/training_step.h"

#include <algorithm>
#include <array>
#include <vector>

#include "engine/features/featuriser.h"

namespace sparsecore {

void TrainingStep::Featurise(std::span<const Lesson> lessons, const Model& model, Random random,
                             Shard& shard) const {
  constexpr size_t kMostPadding = 8;
  const Snapshot unknown;
  shard.features.Reset(model.features.channels);
  size_t first = 0;  // Of the event's triplets.
  for (const Lesson& lesson : lessons) {
    Record& fields = shard.reader.Parse(*lesson.example, model.parser);
    const Snapshot* history = lesson.history != nullptr ? lesson.history : &lesson.example->history;
    if (!lesson.exact) {
      if (random.Chance(options_.drop_history)) history = &unknown;
      const double pad = lesson.example->is_attack() ? options_.pad_attacks : options_.pad_normal;
      if (disguises_ != nullptr && random.Chance(pad)) {
        disguises_->Pad(1 + random.Below(kMostPadding), random, fields);
      }
    }
    sparsecore::Featurise(model.features, shard.reader.DigestParsed(), *history, shard.features);
    std::vector<Triplet>& triplets = shard.features.tiles().front().triplets;
    if (!lesson.exact) AddNoise(first, model.features.channels, random, triplets);
    first = triplets.size();
  }
}

// To the triplets from `first` on. One draw decides each one's fate.
void TrainingStep::AddNoise(size_t first, size_t channels, Random& random,
                            std::vector<Triplet>& triplets) const {
  for (size_t i = triplets.size(); i-- > first;) {
    const double fate = random.Uniform() - options_.drop_feature;
    if (fate < 0) {
      triplets[i] = triplets.back();
      triplets.pop_back();
    } else if (fate < options_.noise) {
      triplets[i].value *= static_cast<float>(random.Uniform(0.5, 1.5));
    } else if (fate < 2 * options_.noise) {
      triplets.push_back({triplets[i].token, static_cast<uint32_t>(random.Below(channels)), 1});
    }
  }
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
    if (options_.teacher != nullptr) {
      std::array<float, Tile::kMaxEvents> logits;
      Forward(FastKernels(), *options_.teacher, *tiles[index], shard.teacher_arena, logits);
      for (size_t i = 0; i < lessons.size(); ++i) {
        if (lessons[i].imitate) targets[i].score = Sigmoid(logits[i] - targets[i].centre);
      }
    }
    shard.loss = Backpropagate(shard.network, model.weights, *tiles[index], targets,
                               1.0F / static_cast<float>(batch.size()));
    shard.features.Group();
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
