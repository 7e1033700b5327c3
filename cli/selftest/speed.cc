#include "cli/selftest/speed.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "engine/backend/made_up.h"
#include "engine/base/status.h"
#include "server/base/time.h"
#include "server/scoring/scoring_queue.h"
#include "trainer/sparsify/pruning.h"

namespace sparsecore {

absl::StatusOr<NetworkSpeed> TimeNetwork(Backend& backend, Preset preset, absl::Duration period) {
  const Recipe recipe = Recipe::For(preset);
  Random random(1);
  Model model = recipe.Blank({});
  model.weights = MadeUpWeights(recipe.shape, 1 - SparsityTargets().overall, random);
  SC_ASSIGN_OR_RETURN(const auto loaded,
                      backend.Load(std::make_shared<const Model>(std::move(model))));
  const std::vector<size_t> lengths(std::max(loaded->full_batch(), QueueOptions().batch_events),
                                    recipe.max_tokens);
  const TripletTensor batch = MadeUpBatch(loaded->model().weights.embedding, lengths, random);

  std::vector<float> logits(batch.events());
  std::vector<absl::Duration> times;
  absl::Duration total;
  while (total < period) {
    const absl::Time start = SteadyNow();
    SC_RETURN_IF_ERROR(loaded->Run(batch, logits));
    total += times.emplace_back(SteadyNow() - start);
  }
  std::ranges::sort(times);
  return NetworkSpeed{
      batch.events(),
      static_cast<double>(times.size() * batch.events()) / absl::ToDoubleSeconds(total),
      times[times.size() * 99 / 100]};
}

}  // namespace sparsecore
