#include "trainer/evaluation/score_examples.h"

#include <array>

#include "engine/model/forward.h"
#include "trainer/data/selection.h"
#include "trainer/data/tiles.h"

namespace sparsecore {

std::vector<Outcome> ScoreExamples(const Model& model, const Selection& examples,
                                   ThreadPool& pool) {
  std::vector<Outcome> outcomes(examples.size());
  std::vector<Activations> arenas(pool.threads());
  ForEachTile(examples, model, pool, [&](const Tile& tile, size_t first, size_t worker) {
    std::array<float, Tile::kMaxEvents> logits;
    Forward(FastKernels(), model.weights, tile, arenas[worker], logits);
    for (size_t event = 0; event < tile.events(); ++event) {
      outcomes[first + event] = {Sigmoid(logits[event]), examples[first + event]->attack};
    }
  });
  return outcomes;
}

void MarkMisjudged(const Model& model, std::span<Example> examples, ThreadPool& pool) {
  const std::vector<Outcome> outcomes = ScoreExamples(model, SelectAll(examples), pool);
  for (size_t i = 0; i < examples.size(); ++i) {
    examples[i].misjudged = (outcomes[i].score >= model.threshold) != examples[i].is_attack();
  }
}

}  // namespace sparsecore
