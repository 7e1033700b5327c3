#include "trainer/incremental/learn.h"

#include <algorithm>
#include <utility>

#include "engine/base/status.h"
#include "engine/model/sparsity.h"
#include "trainer/data/selection.h"
#include "trainer/evaluation/score_examples.h"
#include "trainer/gate/steady_threshold.h"
#include "trainer/incremental/fine_tune.h"
#include "trainer/incremental/memory_update.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

Evaluation BaselineOf(const Selection& guard) {
  std::vector<Outcome> outcomes;
  outcomes.reserve(guard.size());
  for (const Example* example : guard) {
    const bool alerted = example->is_attack() != example->misjudged;
    outcomes.push_back({alerted ? 1.0F : 0.0F, example->attack});
  }
  return Evaluate(outcomes, 0.5F);
}

// What both kinds of training share: holding feedback out, the gate, and the memory's update.
class Round {
 public:
  Round(const Model& live, const Memory& memory, std::span<const Example> feedback,
        const LearnOptions& options, ThreadPool& pool)
      : live_(live), memory_(memory), options_(options), pool_(pool), random_(options.seed) {
    for (auto& [name, group] : GroupByAttack(SelectAll(feedback))) HoldOut(std::move(group));
    std::ranges::sort(taught_);  // Back into the order they came in.
  }

  const Selection& taught() const { return taught_; }

  enum class Threshold : uint8_t { kOwn, kSteadied };

  Candidate Conclude(Model model, Threshold threshold) {
    const Selection guard = Guard();
    Evidence evidence{.guard = {.live = Measure(live_, guard)},
                      .guard_baseline = BaselineOf(guard),
                      .verified = verified_};
    const std::vector<Outcome> outcomes = ScoreExamples(model, guard, pool_);
    if (threshold == Threshold::kSteadied) {
      model.threshold =
          SteadyThreshold(outcomes, evidence.guard.live, evidence.guard_baseline, options_.gate);
    }
    evidence.guard.candidate = Evaluate(outcomes, model.threshold);
    evidence.feedback = {Measure(live_, judged_), Measure(model, judged_)};

    MemoryUpdate update{PlanUpdate(memory_.replay, taught_, kReplayQuota, random_),
                        PlanUpdate(memory_.guard, held_out_, kGuardQuota, random_)};
    MarkMisjudged(model, update.replay.added, pool_);
    MarkMisjudged(model, update.guard.added, pool_);
    return {.model = std::move(model),
            .verdict = Judge(std::move(evidence), options_.gate),
            .memory = std::move(update)};
  }

 private:
  // Of one label. Too few events are all needed for learning, and are judged themselves.
  void HoldOut(Selection group) {
    constexpr size_t kLeastToHoldOut = 30;
    const size_t count = group.size() < kLeastToHoldOut ? 0 : group.size() * 3 / 10;
    random_.Shuffle(group);
    const auto split = group.begin() + static_cast<ptrdiff_t>(count);
    held_out_.insert(held_out_.end(), group.begin(), split);
    taught_.insert(taught_.end(), split, group.end());
    judged_.insert(judged_.end(), group.begin(), count > 0 ? split : group.end());
    verified_ = verified_ && count > 0;
  }

  // An attack that was learnt from a few events has none in the guard set. Its replayed ones stand
  // in, so that losing it is noticed.
  Selection Guard() const {
    Selection guard = SelectAll(memory_.guard);
    const auto guarded = GroupByAttack(guard);
    for (const Example& example : memory_.replay) {
      if (example.feedback_id != 0 && !guarded.contains(example.attack)) guard.push_back(&example);
    }
    return guard;
  }

  Evaluation Measure(const Model& model, const Selection& examples) {
    return Evaluate(ScoreExamples(model, examples, pool_), model.threshold);
  }

  const Model& live_;
  const Memory& memory_;
  const LearnOptions& options_;
  ThreadPool& pool_;
  Random random_;
  Selection taught_;
  Selection held_out_;
  Selection judged_;
  bool verified_ = true;
};

}  // namespace

absl::StatusOr<Candidate> Learn(const Model& live, const Memory& memory,
                                std::span<const Example> feedback, const LearnOptions& options,
                                const ProgressCallback& progress) {
  if (feedback.empty()) return absl::InvalidArgumentError("there is no feedback to learn from");
  if (memory.replay.empty() || memory.guard.empty()) {
    return absl::FailedPreconditionError(
        "this model has too few stored events to learn safely; train it again on more");
  }
  ThreadPool pool(options.threads);
  Round round(live, memory, feedback, options, pool);
  SC_ASSIGN_OR_RETURN(FineTuned tuned, FineTune(live, round.taught(), SelectAll(memory.replay),
                                                {.seed = options.seed}, pool, progress));
  Candidate candidate = round.Conclude(std::move(tuned.model), Round::Threshold::kSteadied);
  candidate.changed = std::move(tuned.changed);
  candidate.steps = tuned.steps;
  return candidate;
}

absl::StatusOr<Candidate> Retrain(const Model& live, const Memory& memory,
                                  std::span<const Example> feedback, const LearnOptions& options,
                                  const ProgressCallback& progress) {
  ThreadPool pool(options.threads);
  Round round(live, memory, feedback, options, pool);
  std::vector<Example> examples = memory.replay;
  for (const Example* example : round.taught()) examples.push_back(*example);

  const Shape& shape = live.weights.shape;
  Recipe recipe = Recipe::For(shape.projects() ? Preset::kLarge : Preset::kCompact);
  recipe.shape = shape;
  recipe.max_tokens = live.features.max_tokens;
  const TrainOptions training{.dense = MeasureSparsity(live.weights).overall == 0,
                              .seed = options.seed,
                              .threads = options.threads,
                              .false_alerts_per_million = options.gate.false_alerts_per_million};
  SC_ASSIGN_OR_RETURN(Trained trained,
                      TrainWithRecipe(examples, live.parser, recipe, training, progress));
  Candidate candidate = round.Conclude(std::move(trained.model), Round::Threshold::kOwn);
  candidate.steps = trained.steps;
  return candidate;
}

}  // namespace sparsecore
