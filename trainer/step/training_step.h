#ifndef SPARSECORE_TRAINER_STEP_TRAINING_STEP_H_
#define SPARSECORE_TRAINER_STEP_TRAINING_STEP_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "engine/backend/backend.h"
#include "engine/base/random.h"
#include "engine/base/thread_pool.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"
#include "trainer/data/example_reader.h"
#include "trainer/defence/disguise.h"
#include "trainer/step/device_steps.h"
#include "trainer/step/network.h"
#include "trainer/step/optimiser.h"

namespace sparsecore {

struct Lesson {
  const Example* example = nullptr;
  Target target;
  const Snapshot* history = nullptr;  // In place of the example's own.
  bool exact = false;    // Hide nothing of it: the target is a score that it got whole.
  bool imitate = false;  // The target's score is what the teacher makes of it, noise and all.
  const Forest* forest = nullptr;  // In place of the model's own.
  bool estrange = false;           // As in StepOptions, but with its own history.
  // Whether the target is drawn toward the forest's score. The network then can't gain by learning
  // by heart an event that the trees find doubtful.
  bool forest_teaches = false;
};

struct StepOptions {
  // Fewer spreads a batch over more cores; more fills the vectors better.
  size_t events_per_tile = Tile::kMaxEvents;
  // The chance of hiding an event's history, so that a new source's first events score well too.
  double drop_history = 0;
  // The chance of hiding the forest's logit, so that the network learns to do without it too.
  double drop_forest = 0;
  // The chance of giving a normal event made-up words and another event's history. Otherwise
  // nothing would tell the network what to make of a message that it has never seen.
  double estrange = 0;
  // The chance of hiding each feature, so that no verdict hangs on one.
  double drop_feature = 0;
  // The chance of rescaling each feature, and that of adding one at random beside it.
  double noise = 0;
  // The chance of padding an event with benign words or fields. Padding attacks alone would make it
  // a sign of one.
  double pad_attacks = 0;
  double pad_normal = 0;
  const Weights* teacher = nullptr;  // For lessons that imitate it.
};

// Where the arithmetic of training runs.
struct Offload {
  Devices* cards = nullptr;  // Null for the CPU.
  // Is told why, if the CPU has to take over.
  std::function<void(const absl::Status&)> on_fallback;
};

// One step of training: features, loss, gradient, update. On the CPU, the result is the same to the
// bit at any number of threads. If a card fails, the CPU takes its lost steps again, and the rest.
class TrainingStep {
 public:
  // With no `disguises`, nothing is padded.
  TrainingStep(const StepOptions& options, uint64_t seed, ThreadPool& pool,
               const Disguises* disguises = nullptr, Offload offload = {});

  // Updates `model.weights` through `optimiser`, and returns the batch's mean loss before that.
  double Run(std::span<const Lesson> batch, const LearningRates& rates, Optimiser& optimiser,
             Model& model);

  // On a card, those two lag behind until this is called. Until then, nothing else may read or
  // change them, nor change what the lessons point to.
  void CatchUp(Optimiser& optimiser, Model& model);

 private:
  struct TakenStep {
    std::vector<Lesson> batch;
    LearningRates rates;
  };

  // A thread's worth of a batch. It is done to the end before the next, while it is still in cache.
  struct Shard {
    ExampleReader reader;
    Network network{FastKernels()};
    Activations teacher_arena;
    double loss = 0;
  };

  // It also fits each lesson to what the forest makes of its noisy copy.
  void Featurise(std::span<Lesson> lessons, const Model& model, Random random,
                 ExampleReader& reader, TripletTensor& features) const;
  // Fills the tile's features, and returns its part of `targets_`.
  std::span<const Target> Prepare(std::span<const Lesson> batch, size_t tile, const Model& model,
                                  Shard& shard);
  void Begin(size_t events);
  double RunOnCpu(std::span<const Lesson> batch, const LearningRates& rates, Optimiser& optimiser,
                  Model& model);
  absl::StatusOr<double> RunOnCard(std::span<const Lesson> batch, const LearningRates& rates,
                                   const Optimiser& optimiser, const Model& model);
  void LeaveCard(const absl::Status& why);
  // Returns the last one's loss.
  double RetakeOnCpu(Optimiser& optimiser, Model& model);
  void AddNoise(size_t first, size_t channels, Random& random,
                std::vector<Triplet>& triplets) const;

  const StepOptions options_;
  const uint64_t seed_;
  ThreadPool& pool_;
  const Disguises* const disguises_;
  std::deque<Shard> shards_;             // One for each thread.
  std::vector<TripletTensor> features_;  // One for each tile of a batch.
  std::vector<Target> targets_;          // One for each event.
  uint64_t steps_ = 0;

  const Offload offload_;
  std::optional<DeviceSteps> on_card_;
  std::vector<TakenStep> only_on_card_;  // Those since the last CatchUp().
};

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_STEP_TRAINING_STEP_H_
