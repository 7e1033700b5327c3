#include "trainer/step/training_step.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "engine/features/featuriser.h"

namespace sparsecore {

TrainingStep::TrainingStep(const StepOptions& options, uint64_t seed, ThreadPool& pool,
                           const Disguises* disguises, Offload offload)
    : options_(options),
      seed_(seed),
      pool_(pool),
      disguises_(disguises),
      offload_(std::move(offload)) {
  if (offload_.cards == nullptr) return;
  auto device = offload_.cards->OpenTrainer();
  const absl::Status status =
      device.ok() ? on_card_.emplace(*std::move(device)).Check().status() : device.status();
  if (!status.ok()) LeaveCard(status);
}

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

std::span<const Target> TrainingStep::Prepare(std::span<const Lesson> batch, size_t tile,
                                              const Model& model, Shard& shard) {
  const size_t first = tile * options_.events_per_tile;
  std::array<Lesson, Tile::kMaxEvents> copies;
  const std::span<Lesson> lessons(copies.data(),
                                  std::min(options_.events_per_tile, batch.size() - first));
  std::ranges::copy(batch.subspan(first, lessons.size()), lessons.begin());
  TripletTensor& features = features_[tile];
  Featurise(lessons, model, Random(Combine(seed_, steps_, tile)), shard.reader, features);

  const std::span<Target> targets = std::span(targets_).subspan(first, lessons.size());
  std::ranges::transform(lessons, targets.begin(), &Lesson::target);
  if (std::ranges::any_of(lessons, &Lesson::imitate)) {
    std::array<float, Tile::kMaxEvents> logits;
    Forward(FastKernels(), *options_.teacher, features.tiles().front(), shard.teacher_arena,
            logits);
    for (size_t i = 0; i < lessons.size(); ++i) {
      if (lessons[i].imitate) targets[i].score = Sigmoid(logits[i] - targets[i].centre);
    }
  }
  return targets;
}

void TrainingStep::Begin(size_t events) {
  ++steps_;
  features_.resize((events + options_.events_per_tile - 1) / options_.events_per_tile);
  targets_.resize(events);
  shards_.resize(pool_.threads());
}

double TrainingStep::Run(std::span<const Lesson> batch, const LearningRates& rates,
                         Optimiser& optimiser, Model& model) {
  // Fewer means more copying to and from the card. More delays a job's cancellation after a fault.
  constexpr size_t kMostToRetake = 128;
  if (only_on_card_.size() == kMostToRetake) CatchUp(optimiser, model);
  if (!on_card_) return RunOnCpu(batch, rates, optimiser, model);
  only_on_card_.push_back({{batch.begin(), batch.end()}, rates});
  const absl::StatusOr<double> loss = RunOnCard(batch, rates, optimiser, model);
  if (loss.ok()) return *loss;
  LeaveCard(loss.status());
  return RetakeOnCpu(optimiser, model);
}

void TrainingStep::CatchUp(Optimiser& optimiser, Model& model) {
  if (!on_card_) return;
  const absl::Status fetched = on_card_->Fetch(optimiser, model.weights);
  if (fetched.ok()) return only_on_card_.clear();
  LeaveCard(fetched);
  RetakeOnCpu(optimiser, model);
}

double TrainingStep::RunOnCpu(std::span<const Lesson> batch, const LearningRates& rates,
                              Optimiser& optimiser, Model& model) {
  Begin(batch.size());
  optimiser.BeginStep(rates);

  std::vector<const Tile*> tiles;
  double loss = 0;
  while (tiles.size() < features_.size()) {
    const size_t first = tiles.size();
    const size_t count = std::min(shards_.size(), features_.size() - first);
    pool_.For(count, [&](size_t i, size_t /*worker*/) {
      Shard& shard = shards_[i];
      TripletTensor& features = features_[first + i];
      const std::span<const Target> targets = Prepare(batch, first + i, model, shard);
      shard.loss = Backpropagate(shard.network, model.weights, features.tiles().front(), targets,
                                 1.0F / static_cast<float>(batch.size()));
      features.Group();
    });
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

absl::StatusOr<double> TrainingStep::RunOnCard(std::span<const Lesson> batch,
                                               const LearningRates& rates,
                                               const Optimiser& optimiser, const Model& model) {
  Begin(batch.size());
  std::vector<const Tile*> tiles(features_.size());
  pool_.For(tiles.size(), [&](size_t tile, size_t worker) {
    Prepare(batch, tile, model, shards_[worker]);
    tiles[tile] = &features_[tile].tiles().front();
  });
  return on_card_->Run(tiles, targets_, rates, optimiser, model.weights);
}

void TrainingStep::LeaveCard(const absl::Status& why) {
  on_card_.reset();
  if (offload_.on_fallback) offload_.on_fallback(why);
}

double TrainingStep::RetakeOnCpu(Optimiser& optimiser, Model& model) {
  steps_ -= only_on_card_.size();  // So that each gets the same noise again.
  double loss = 0;
  for (const auto& [batch, rates] : std::exchange(only_on_card_, {})) {
    loss = RunOnCpu(batch, rates, optimiser, model);
  }
  return loss;
}

}  // namespace sparsecore
