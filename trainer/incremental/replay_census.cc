#include "trainer/incremental/replay_census.h"

#include <span>

#include "engine/assessment.h"
#include "engine/model/forward.h"
#include "trainer/data/channel_counts.h"
#include "trainer/data/selection.h"

namespace sparsecore {

ReplayCensus TakeCensus(const Model& live, const Selection& replay, Random& random,
                        ThreadPool& pool) {
  constexpr size_t kMostNormal = 10'000;
  ReplayCensus census;
  for (const Example* example : replay) {
    const bool lesson = example->is_attack() || example->feedback_id != 0;
    (lesson ? census.lessons : census.normal).examples.push_back(example);
  }
  census.normal.examples = BalancedSample(census.normal.examples, {.normal = kMostNormal}, random);
  std::vector<Activations> arenas(pool.threads());
  std::vector<Assessor> assessors(pool.threads());
  for (ReplayCensus::Group* group : {&census.normal, &census.lessons}) {
    group->logits.resize(group->examples.size());
    group->lifts.resize(group->examples.size());
    group->channel_counts = CountChannels(
        live, group->examples, pool,
        [&](const Tile& tile, size_t first, size_t worker) {
          Forward(FastKernels(), live.weights, tile, arenas[worker],
                  std::span(group->logits).subspan(first, tile.events()));
        },
        [&](const Digest& digest, size_t index, size_t worker) {
          if (live.most_lift == 0) return;
          const Snapshot& history = group->examples[index]->history;
          group->lifts[index] = assessors[worker].Look(live, digest, history).lift;
        });
  }
  return census;
}

}  // namespace sparsecore
