#include "trainer/step/training_step.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "engine/features/featuriser.h"

namespace sparsecore {

void TrainingStep::Featurise(std::span<Lesson> lessons, const Model& model, Random random,
                             ExampleReader& reader, TripletTensor& features) const {
  const Snapshot unknown;
  features.Reset(model.features.channels);
  size_t first = 0;  // Of the event's triplets.
  for (Lesson& lesson : lessons) {
    Record& fields = reader.Parse(*lesson.example, model.parser);
    const Snapshot* history = lesson.history != nullptr ? lesson.history : &lesson.example->history;
    if (!lesson.exact) {
      if (lesson.estrange) {
        Disguises::Estrange(random, fields);
      } else if (!lesson.example->is_attack() && random.Chance(options_.estrange) &&
                 Disguises::Estrange(random, fields)) {
        history = &lessons[random.Below(lessons.size())].example->history;
      }
      if (random.Chance(options_.drop_history)) history = &unknown;
      const double pad = lesson.example->is_attack() ? options_.pad_attacks : options_.pad_normal;
      if (disguises_ != nullptr && random.Chance(pad)) {
        disguises_->Pad(random, fields);
      }
    }
    const TokenisedEvent& tokenised = reader.TokeniseParsed(model.parser);
    const ForestLogits logits = FeaturiseAndAskForests(
        model.features, lesson.forest != nullptr ? *lesson.forest : model.features.forest,
        tokenised, *history, features);
    const std::optional<float> forest_logit = logits.Joined();
    // The teacher would believe a lesson forest that it has never had.
    if (forest_logit != logits.base) lesson.imitate = false;
    if (forest_logit && lesson.forest_teaches) lesson.target.DrawToward(*forest_logit);
    if (forest_logit && (lesson.exact || !random.Chance(options_.drop_forest))) {
      AddForestLogit(model.features, *forest_logit, features);
    }
    std::vector<Triplet>& triplets = features.tiles().front().triplets;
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

void TrainingStep::Study(std::span<const Lesson> batch, size_t tile, const Model& model,
                         Shard& shard) {
  const size_t first = tile * options_.events_per_tile;
  std::array<Lesson, Tile::kMaxEvents> copies;
  const std::span<Lesson> lessons(copies.data(),
                                  std::min(options_.events_per_tile, batch.size() - first));
  std::ranges::copy(batch.subspan(first, lessons.size()), lessons.begin());
  TripletTensor& features = features_[tile];
  Featurise(lessons, model, Random(Combine(seed_, steps_, tile)), shard.reader, features);

  std::array<Target, Tile::kMaxEvents> targets;
  std::ranges::transform(lessons, targets.begin(), &Lesson::target);
  if (std::ranges::any_of(lessons, &Lesson::imitate)) {
    std::array<float, Tile::kMaxEvents> logits;
    Forward(FastKernels(), *options_.teacher, features.tiles().front(), shard.teacher_arena,
            logits);
    for (size_t i = 0; i < lessons.size(); ++i) {
      if (lessons[i].imitate) targets[i].score = Sigmoid(logits[i] - targets[i].centre);
    }
  }
  shard.loss = Backpropagate(shard.network, model.weights, features.tiles().front(), targets,
                             1.0F / static_cast<float>(batch.size()));
  features.Group();
}

double TrainingStep::Run(std::span<const Lesson> batch, const LearningRates& rates,
                         Optimiser& optimiser, Model& model) {
  ++steps_;
  features_.resize((batch.size() + options_.events_per_tile - 1) / options_.events_per_tile);
  shards_.resize(pool_.threads());
  optimiser.BeginStep(rates);

  std::vector<const Tile*> tiles;
  double loss = 0;
  while (tiles.size() < features_.size()) {
    const size_t first = tiles.size();
    const size_t count = std::min(shards_.size(), features_.size() - first);
    pool_.For(count,
              [&](size_t i, size_t /*worker*/) { Study(batch, first + i, model, shards_[i]); });
    for (size_t i = 0; i < count; ++i) {
      tiles.push_back(&features_[first + i].tiles().front());
      loss += shards_[i].loss;
    }
    pool_.For(optimiser.slices().size(), [&](size_t index, size_t /*worker*/) {
      const Slice& slice = optimiser.slices()[index];
      for (size_t i = 0; i < count; ++i) {
        shards_[i].network.AddGradient(slice, optimiser.gradient());
      }
      if (tiles.size() == features_.size()) optimiser.Update(slice, tiles, model.weights);
    });
  }
  return loss;
}

}  // namespace sparsecore
