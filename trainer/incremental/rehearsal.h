#ifndef SPARSECORE_TRAINER_INCREMENTAL_REHEARSAL_H_
#define SPARSECORE_TRAINER_INCREMENTAL_REHEARSAL_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/random.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"
#include "trainer/incremental/replay_census.h"
#include "trainer/step/training_step.h"
#include "trainer/thread_pool.h"

namespace sparsecore {

// Keeps a model that is being fine-tuned from forgetting: it supplies replayed events, held to the
// scores that the old model gave them.
//
// Most of them are never at risk, so drawing evenly would waste the few steps that a round has.
// Review() finds those that are slipping, and they get a share of every batch to themselves.
//
// The old model was trained on these very events, so few lie near its threshold, where later events
// will. Most draws are therefore noisy copies, held to what the old model makes of each copy.
class Rehearsal {
 public:
  Rehearsal(const Model& old_model, const ReplayCensus& replay, uint64_t seed, ThreadPool& pool);

  // Fills `batch`. There must be something to replay.
  void Draw(std::span<Lesson> batch);

  // Returns the share of normal events that have begun to alert. Only the first review reads every
  // event: those that it finds far from the threshold and unmoved share too little with the
  // feedback to come to harm.
  double Review(const Model& model);

 private:
  struct Entry {
    Lesson lesson;
    float old_margin = 0;
    bool slipping = false;
  };

  ThreadPool& pool_;
  Random random_;
  std::vector<Entry> entries_;  // The lists below are of positions in this.
  std::vector<size_t> normal_;
  std::vector<std::vector<size_t>> attacks_;  // One list for each.
  std::vector<size_t> watched_;
  std::vector<size_t> slipping_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_INCREMENTAL_REHEARSAL_H_
