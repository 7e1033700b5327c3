#include "trainer/incremental/learn.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "engine/model/weights.h"
#include "trainer/data/selection.h"
#include "trainer/detect/baseline_fitting.h"
#include "trainer/detect/network_fitting.h"
#include "trainer/evaluation/evaluation.h"
#include "trainer/forest/forest_fitting.h"
#include "trainer/incremental/candidate_evaluation.h"
#include "trainer/incremental/fine_tune.h"
#include "trainer/incremental/variants.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

Candidate ConcludeTuning(const Model& live, CandidateEvaluation& evaluation, FineTuned tuned) {
  if (!live.neighbours.empty()) {
    tuned.model.neighbours = PickNeighbours(tuned.model, evaluation.Lessons(), evaluation.random());
  }
  Candidate candidate =
      evaluation.Conclude(std::move(tuned.model), CandidateEvaluation::Threshold::kSteadied);
  candidate.changed = std::move(tuned.changed);
  candidate.steps = tuned.steps;
  return candidate;
}

absl::StatusOr<Candidate> TrainAfresh(const Model& live, const Memory& memory,
                                      CandidateEvaluation& evaluation, const LearnOptions& options,
                                      CandidateEvaluation::Threshold threshold,
                                      const ProgressCallback& progress) {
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
      .budget = options.budget,
      .defence = live.neighbours.empty() ? options.defence : Defence::kSmoothing,
      .offload = options.offload};
  std::deque<Example> variants;
  const Selection lessons =
      WithVariants(evaluation.Lessons(), live, variants, evaluation.random(), evaluation.pool());
  SC_ASSIGN_OR_RETURN(Trained trained,
                      TrainWithoutMemory(lessons, live.parser, recipe, training, progress));
  // The live baseline saw far more normal traffic than the memory holds. Of the feedback that it
  // took in, only what is still remembered stays.
  trained.model.baseline = live.baseline;
  trained.model.baseline.excuses.clear();
  trained.model.baseline.excused.clear();
  trained.model.profile = live.profile;
  trained.model.profile.excused.clear();
  Selection remembered = SelectAll(memory);
  std::erase_if(remembered, [](const Example* example) { return example->feedback_id == 0; });
  TakeInFeedback(remembered, trained.model);
  Candidate candidate = evaluation.Conclude(std::move(trained.model), threshold);
  candidate.steps = trained.steps;
  candidate.is_retrained = true;
  return candidate;
}

// `live`, with a lesson forest that knows the taught attacks as well as those of earlier feedback.
Model WithLessonForest(const Model& live, const ReplayStatistics& replay,
                       CandidateEvaluation& evaluation) {
  Model model = live;
  if (!live.features.hashes_signals ||
      std::ranges::none_of(evaluation.taught(), &Example::is_attack)) {
    return model;
  }
  Selection attacks;
  Selection normal = replay.normal.examples;
  for (const Selection* lessons : {&replay.lessons.examples, &evaluation.taught()}) {
    for (const Example* lesson : *lessons) {
      if (lesson->feedback_id != 0) (lesson->is_attack() ? attacks : normal).push_back(lesson);
    }
  }
  for (size_t i = 0; i < replay.traffic.examples.size(); ++i) {
    if (replay.traffic.logits[i] < 0) normal.push_back(replay.traffic.examples[i]);
  }
  model.features.lesson_forest = FitLessonForest(live, attacks, normal, evaluation.random());
  return model;
}

// Rows alone are put to the gate first if they learn nearly all of the feedback. Otherwise, or if
// they are refused, hidden channels are tried, and the better one goes first.
absl::StatusOr<Candidate> FineTuneNarrowly(const Model& live, const ReplayStatistics& replay,
                                           CandidateEvaluation& evaluation,
                                           const LearnOptions& options,
                                           const ProgressCallback& progress) {
  constexpr double kWhollyLearnt = 0.98;
  const auto tune = [&](bool hidden) {
    return FineTune(live, evaluation.taught(), replay,
                    {.seed = options.seed,
                     .budget = options.budget,
                     .tune_hidden = hidden,
                     .offload = options.offload},
                    evaluation.pool(), progress);
  };
  SC_ASSIGN_OR_RETURN(FineTuned rows, tune(false));
  const double learnt_by_rows = evaluation.ShareLearnt(rows.model);
  std::optional<Candidate> narrow;
  if (learnt_by_rows >= kWhollyLearnt) {
    narrow = ConcludeTuning(live, evaluation, rows);
    if (narrow->verdict.accepted()) return *std::move(narrow);
  }
  SC_ASSIGN_OR_RETURN(const FineTuned channels, tune(true));
  if (!narrow && evaluation.ShareLearnt(channels.model) < learnt_by_rows) {
    narrow = ConcludeTuning(live, evaluation, rows);
    if (narrow->verdict.accepted()) return *std::move(narrow);
  }
  Candidate wide = ConcludeTuning(live, evaluation, channels);
  if (wide.verdict.accepted() || narrow) return wide;
  narrow = ConcludeTuning(live, evaluation, rows);
  return narrow->verdict.accepted() ? *std::move(narrow) : wide;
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
  CandidateEvaluation evaluation(live, memory, feedback, options, pool);
  if (!live.has_classifier()) {
    return evaluation.Conclude(live, CandidateEvaluation::Threshold::kSteadied);
  }

  const ReplayStatistics replay =
      MeasureReplay(live, SelectAll(memory.replay), options.seed, pool, evaluation.other_traffic());
  const Model start = WithLessonForest(live, replay, evaluation);
  SC_ASSIGN_OR_RETURN(Candidate tuned,
                      FineTuneNarrowly(start, replay, evaluation, options, progress));
  // Trees can learn the accidents of an attack that is much like normal traffic.
  if (!tuned.verdict.accepted() && start.features.lesson_forest != live.features.lesson_forest) {
    SC_ASSIGN_OR_RETURN(Candidate plain,
                        FineTuneNarrowly(live, replay, evaluation, options, progress));
    if (plain.verdict.accepted()) tuned = std::move(plain);
  }
  tuned.model.surrogate = FitSurrogate(tuned.model, evaluation.Lessons(), evaluation.random());
  // A full training has a lesson to find only where there are attacks.
  if (tuned.verdict.accepted() || std::ranges::none_of(feedback, &Example::is_attack)) {
    return tuned;
  }
  absl::StatusOr<Candidate> afresh = TrainAfresh(
      live, memory, evaluation, options, CandidateEvaluation::Threshold::kSteadied, progress);
  if (afresh.ok() ? afresh->verdict.accepted() : absl::IsCancelled(afresh.status())) return afresh;
  absl::StrAppend(
      &tuned.verdict.reason, "; a full training ",
      afresh.ok() ? "was refused too" : absl::StrCat("failed: ", afresh.status().message()));
  return tuned;
}

absl::StatusOr<Candidate> Retrain(const Model& live, const Memory& memory,
                                  std::span<const Example> feedback, const LearnOptions& options,
                                  const ProgressCallback& progress) {
  ThreadPool pool(options.threads);
  CandidateEvaluation evaluation(live, memory, feedback, options, pool);
  return TrainAfresh(live, memory, evaluation, options, CandidateEvaluation::Threshold::kOwn,
                     progress);
}

}  // namespace sparsecore
