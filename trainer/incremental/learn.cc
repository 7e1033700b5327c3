#include "trainer/incremental/learn.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "engine/base/status.h"
#include "engine/model/sparsity.h"
#include "trainer/data/selection.h"
#include "trainer/defence/smoothing.h"
#include "trainer/explain/guide_fitting.h"
#include "trainer/incremental/fine_tune.h"
#include "trainer/incremental/trial.h"
#include "trainer/novelty/baseline_fitting.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

// Feedback that came with no history would teach a fresh model that having none is the attack.
// Copies of it, which are kept in `borrowers`, take the histories of other events.
Selection WithBorrowedHistories(const Selection& lessons, std::deque<Example>& borrowers,
                                Random& random) {
  constexpr size_t kCopiesInAll = 2000;
  const auto bare = [](const Example* e) { return e->feedback_id != 0 && e->history.depth == 0; };
  const size_t count = std::ranges::count_if(lessons, bare);
  const size_t copies = std::max<size_t>(kCopiesInAll / std::max<size_t>(count, 1), 1);
  Selection examples;
  for (const Example* lesson : lessons) {
    examples.push_back(lesson);
    for (size_t left = bare(lesson) ? copies : 0; left > 0; --left) {
      const Snapshot& history = lessons[random.Below(lessons.size())]->history;
      if (history.depth == 0) continue;
      borrowers.emplace_back(*lesson).history = history;
      examples.push_back(&borrowers.back());
    }
  }
  return examples;
}

}  // namespace

absl::StatusOr<Candidate> Learn(const Model& live, const Memory& memory,
                                std::span<const Example> feedback, const LearnOptions& options,
                                const ProgressCallback& progress) {
  if (feedback.empty()) return absl::InvalidArgumentError("there is no feedback to learn from");
  if (memory.replay.empty() || memory.guard.empty()) {
    return absl::FailedPreconditionError(
        "this model has too few stored events to learn safely; train it again on more");
  }
  if (!live.has_classifier() && std::ranges::any_of(feedback, &Example::is_attack)) {
    return Retrain(live, memory, feedback, options, progress);
  }
  ThreadPool pool(options.threads);
  Trial trial(live, memory, feedback, options, pool);
  if (!live.has_classifier()) return trial.Conclude(live, Trial::Threshold::kOwn);

  SC_ASSIGN_OR_RETURN(FineTuned tuned, FineTune(live, trial.taught(), SelectAll(memory.replay),
                                                {.seed = options.seed}, pool, progress));
  tuned.model.guide = FitGuide(tuned.model, trial.Lessons(), trial.random());
  if (!live.neighbours.empty()) {
    tuned.model.neighbours = PickNeighbours(tuned.model, trial.Lessons(), trial.random());
  }
  Candidate candidate = trial.Conclude(std::move(tuned.model), Trial::Threshold::kSteadied);
  candidate.changed = std::move(tuned.changed);
  candidate.steps = tuned.steps;
  return candidate;
}

absl::StatusOr<Candidate> Retrain(const Model& live, const Memory& memory,
                                  std::span<const Example> feedback, const LearnOptions& options,
                                  const ProgressCallback& progress) {
  ThreadPool pool(options.threads);
  Trial trial(live, memory, feedback, options, pool);
  const Shape& shape = live.weights.shape;
  Recipe recipe = Recipe::For(shape.projects() ? Preset::kLarge : Preset::kCompact);
  recipe.shape = shape;
  recipe.max_tokens = live.features.max_tokens;
  const TrainOptions training{
      .dense = MeasureSparsity(live.weights).overall == 0,
      .structured = options.structured,
      .schedule = options.schedule,
      .seed = options.seed,
      .threads = options.threads,
      .budget = live.budget,
      .defence = live.neighbours.empty() ? options.defence : Defence::kSmoothing};
  std::deque<Example> borrowers;
  const Selection lessons = WithBorrowedHistories(trial.Lessons(), borrowers, trial.random());
  SC_ASSIGN_OR_RETURN(Trained trained,
                      TrainWithoutMemory(lessons, live.parser, recipe, training, progress));
  // The live baseline saw far more normal traffic than the memory holds. Of the feedback that it
  // took in, only what is still remembered stays.
  trained.model.baseline = live.baseline;
  trained.model.baseline.excused.clear();
  Selection remembered = SelectAll(memory);
  std::erase_if(remembered, [](const Example* example) { return example->feedback_id == 0; });
  TakeInFeedback(remembered, live.parser, trained.model.baseline);
  Candidate candidate = trial.Conclude(std::move(trained.model), Trial::Threshold::kOwn);
  candidate.steps = trained.steps;
  return candidate;
}

}  // namespace sparsecore
