#include "loadtest/benchmarks/workload.h"

#include <filesystem>
#include <fstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "engine/features/featuriser.h"
#include "engine/model/forward.h"
#include "server/models/model_registry.h"
#include "trainer/data/dataset.h"
#include "trainer/data/example_reader.h"
#include "trainer/sparsify/pruning.h"
#include "trainer/train.h"

namespace sparsecore {

absl::StatusOr<Workload> Workload::FromFile(const std::string& path, const std::string& store) {
  constexpr int64_t kBriefSteps = 200;
  constexpr size_t kMostEvents = 8192;
  Model model;
  if (!store.empty()) {
    SC_ASSIGN_OR_RETURN(
        const auto opened,
        StoreAndRegistry::Open({.store = store, .mode = Database::Mode::kReadOnly}));
    SC_RETURN_IF_ERROR(opened.registry->LoadLive());
    model = opened.registry->live().Pin()->model();
  }
  SC_ASSIGN_OR_RETURN(Dataset dataset, LoadDataset({&path, 1}, {.parser = model.parser}));
  if (store.empty()) {
    SC_ASSIGN_OR_RETURN(Trained trained, Train(dataset.examples, {}, {.steps = kBriefSteps}));
    model = std::move(trained.model);
  }
  dataset.examples.resize(std::min(dataset.examples.size(), kMostEvents));
  return Workload{std::make_shared<const Model>(std::move(model)), std::move(dataset.examples)};
}

Workload Workload::Large(bool dense) {
  constexpr size_t kEvents = 64;
  const Recipe recipe = Recipe::For(Preset::kLarge);
  Random random(1);
  Model model = recipe.Blank({});
  Weights& weights = model.weights;
  weights = InitialWeights(recipe.shape, Mask::Filled(recipe.shape, true), random);
  if (!dense) weights = weights.Select(KeepLargest(weights, BudgetFor(recipe.shape, {})));

  std::vector<Example> events(kEvents);
  for (Example& event : events) {
    event.record.Add("source", "plc-1");
    for (size_t i = 0; i < 2 * kMaxTokens; ++i) {
      event.record.Add(absl::StrCat("tag", i), absl::StrCat(random.Below(1000)));
    }
    if (random.Chance(0.5)) event.attack = "attack";
  }
  return {std::make_shared<const Model>(std::move(model)), std::move(events)};
}

std::vector<TripletTensor> Workload::Batches(size_t size) const {
  std::vector<TripletTensor> batches;
  ExampleReader reader;
  for (size_t i = 0; i < events.size(); ++i) {
    if (i % size == 0) batches.emplace_back().Reset(model->features.channels);
    Featurise(model->features, reader.Read(events[i], model->parser), events[i].history,
              batches.back());
  }
  return batches;
}

// loadtest/compare/workload.py reads these.
absl::Status Workload::Export(const std::string& folder) const {
  std::error_code ignored;  // The first write fails too.
  std::filesystem::create_directories(folder, ignored);
  bool written = true;
  const auto write = [&](const std::string& name, const auto& values) {
    std::ofstream file(folder + "/" + name, std::ios::binary);
    file.write(reinterpret_cast<const char*>(values.data()),
               std::ssize(values) * sizeof(values[0]));
    written = file.flush() && written;
  };

  const Weights& weights = model->weights;
  const Shape& shape = weights.shape;
  write("shape",
        std::vector<uint64_t>{shape.embedding_width, shape.width, shape.layers, shape.heads});
  std::vector<uint32_t> slots(shape.channels);
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = weights.embedding.slots[i];
  write("slots", slots);
  write("embedding", weights.embedding.values);
  write("readout", weights.readout);
  for (size_t i = 0; i < weights.matrices.size(); ++i) {
    const BlockMatrix& matrix = weights.matrices[i];
    write(absl::StrCat("matrix", i),
          matrix.Select(std::vector<bool>(matrix.capacity(), true)).values);
    write(absl::StrCat("bias", i), matrix.bias);
  }

  std::vector<Triplet> triplets;
  std::vector<uint64_t> sizes;  // Each event's tokens, triplets, and 1 for an attack.
  std::vector<float> logits;
  Activations arena;
  for (const TripletTensor& batch : Batches(1)) {
    const Tile& tile = batch.tiles().front();
    triplets.insert(triplets.end(), tile.triplets.begin(), tile.triplets.end());
    sizes.insert(sizes.end(), {tile.tokens(), tile.triplets.size(),
                               events[logits.size()].is_attack() ? 1U : 0U});
    Forward(FastKernels(), weights, tile, arena, {&logits.emplace_back(), 1});
  }
  write("triplets", triplets);
  write("sizes", sizes);
  write("logits", logits);
  return written ? absl::OkStatus() : absl::UnavailableError("can't write to " + folder);
}

}  // namespace sparsecore
