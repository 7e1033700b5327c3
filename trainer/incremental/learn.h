#ifndef SPARSECORE_TRAINER_INCREMENTAL_LEARN_H_
#define SPARSECORE_TRAINER_INCREMENTAL_LEARN_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/detect/thresholds.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"
#include "trainer/gate/gate.h"
#include "trainer/recipe.h"
#include "trainer/sparsify/schedule.h"

namespace sparsecore {

// Enough to show a change of one event in a thousand.
inline constexpr size_t kRecentTrafficEvents = 10'000;

struct LearnOptions {
  uint64_t seed = 1;
  int threads = 0;  // 0 uses every core. The others inherit the caller's priority.
  GateLimits gate;
  AlertBudget budget;  // The one in force. The live model and the candidate are both held to it.
  // A sample of recent live events, with no labels. Those that are unlike the feedback should keep
  // their verdicts: fine-tuning holds them still, and the gate replays them.
  std::span<const Example> traffic;
  // These three are as in TrainOptions, for a round that trains afresh.
  bool structured = false;
  Schedule schedule = Schedule::kCubic;
  Defence defence = Defence::kPadding;  // A model that smooths goes on doing so.
  Offload offload;
};

// Where a candidate differs from its parent. Every other live weight keeps every bit.
struct ChangedChannels {
  struct Hidden {
    std::string layer;               // As in LayerSparsity.
    std::vector<uint32_t> channels;  // Its outputs.
  };

  // Embedding rows, by channel, rising. No row is in two lists.
  std::vector<uint32_t> tuned_rows;
  std::vector<uint32_t> revived_rows;
  std::vector<uint32_t> pruned_rows;
  std::vector<Hidden> hidden;
};

// How one of a Memory's sets takes in a round's feedback and stays within its bounds.
struct SetUpdate {
  std::vector<size_t> dropped;  // Rising positions in the set as it was given.
  std::vector<Example> added;
};

struct MemoryUpdate {
  SetUpdate replay;
  SetUpdate guard;

  void ApplyTo(Memory& memory) const;
};

struct Candidate {
  Model model;
  Verdict verdict;
  bool is_retrained = false;  // By Retrain(). Then `changed` is empty.
  ChangedChannels changed;
  int64_t steps = 0;
  // To apply if, and when, the candidate goes live. Added examples keep their feedback_id.
  MemoryUpdate memory;
};

// Each trains a candidate from `feedback`, which is oldest first and was read with the live model's
// parser, and puts it to the gate. A refusal is a verdict, not an error. The same arguments give
// the same candidate, at any number of threads of the CPU.

// Makes the narrowest change that works. It fine-tunes the feedback's own embedding rows; then
// hidden channels too, if that leaves some unlearnt; and if the gate refuses both, it tries
// Retrain(). Fine-tuning prunes back to the same sparsity. `feedback` is not empty. A model with no
// classifier has nothing to fine-tune: its first attacks lead straight to Retrain().
absl::StatusOr<Candidate> Learn(const Model& live, const Memory& memory,
                                std::span<const Example> feedback, const LearnOptions& options,
                                const ProgressCallback& progress = {});

// A full training, with refitted features and a new threshold, on the replay memory and `feedback`,
// which may be empty. It is also how a model unlearns feedback that was withdrawn. The shape and
// the sparsity are the live model's.
absl::StatusOr<Candidate> Retrain(const Model& live, const Memory& memory,
                                  std::span<const Example> feedback, const LearnOptions& options,
                                  const ProgressCallback& progress = {});

// Learns what is normal afresh from `traffic`, which is in time order and has no labels. The
// baseline and the memory's plain normal events are replaced. Attacks and feedback stay, and so
// does the classifier, which is only taught to be quiet on kinds of log that are new to it. `live`
// may be a model that knows nothing yet. Events that it alerts on are left out, and kinds that it
// does not know are learnt apart (see new_kinds.h). `held` are the events that alerted meanwhile.
absl::StatusOr<Candidate> LearnNormal(const Model& live, const Memory& memory,
                                      std::span<const Example> traffic, const LearnOptions& options,
                                      const ProgressCallback& progress = {},
                                      std::span<const Example> held = {});

// Only adds the kinds of log in `traffic` that `live` does not know. The known kinds keep their
// counts and their calibration, and the gate holds the candidate to `live` itself.
absl::StatusOr<Candidate> LearnNewKinds(const Model& live, const Memory& memory,
                                        const Selection& traffic, const LearnOptions& options,
                                        const ProgressCallback& progress = {});

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_INCREMENTAL_LEARN_H_
