#include "trainer/evaluation/score_examples.h"

#include <array>

#include "engine/model/forward.h"
#include "trainer/data/selection.h"
#include "trainer/data/tiles.h"

namespace sparsecore {

std::vector<Outcome> ScoreExamples(const Model& model, const Selection& examples,
                                   ThreadPool& pool) {
  struct Worker {
    ExampleReader reader;
    Assessor assessor;
    Activations arena;
  };
  std::vector<Worker> workers(pool.threads());
  std::vector<Outcome> outcomes(examples.size());
  ForEachTileOf(examples, pool, [&](auto some, size_t first, size_t thread) {
    Worker& worker = workers[thread];
    std::array<FirstLook, Tile::kMaxEvents> looks;
    const Tile& tile = worker.reader.TileOf(some, model, [&](size_t i, const Digest& digest) {
      looks[i] = worker.assessor.Look(model, digest, some[i]->history);
    });
    std::array<float, Tile::kMaxEvents> logits{};
    if (model.has_classifier()) Forward(FastKernels(), model.weights, tile, worker.arena, logits);
    for (size_t i = 0; i < some.size(); ++i) {
      outcomes[first + i] = {looks[i].Conclude(model, logits[i]), some[i]->attack};
    }
  });
  return outcomes;
}

std::vector<Outcome> ClassifyExamples(const Model& model, const Selection& examples,
                                      ThreadPool& pool) {
  std::vector<Outcome> outcomes(examples.size());
  std::vector<Activations> arenas(pool.threads());
  ForEachTile(examples, model, pool, [&](const Tile& tile, size_t first, size_t worker) {
    std::array<float, Tile::kMaxEvents> logits;
    Forward(FastKernels(), model.weights, tile, arenas[worker], logits);
    for (size_t event = 0; event < tile.events(); ++event) {
      outcomes[first + event] = {{Sigmoid(logits[event])}, examples[first + event]->attack};
    }
  });
  return outcomes;
}

void MarkMisjudged(const Model& model, std::span<Example> examples, ThreadPool& pool) {
  const std::vector<Outcome> outcomes = ScoreExamples(model, SelectAll(examples), pool);
  const Thresholds thresholds = ThresholdsOf(model, {});
  for (size_t i = 0; i < examples.size(); ++i) {
    examples[i].misjudged = outcomes[i].Alerts(thresholds) != examples[i].is_attack();
  }
}

}  // namespace sparsecore
