#include "trainer/evaluation/score_examples.h"

#include <array>

#include "engine/model/forward.h"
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

}  // namespace sparsecore
