#include "trainer/train.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "engine/base/status.h"
#include "engine/features/feature_fitter.h"
#include "engine/model/weights.h"
#include "trainer/curriculum.h"
#include "trainer/data/example_reader.h"
#include "trainer/data/selection.h"
#include "trainer/detect/baseline_fitting.h"
#include "trainer/detect/behaviour/profile_fitting.h"
#include "trainer/detect/network_fitting.h"
#include "trainer/evaluation/calibration.h"
#include "trainer/evaluation/evaluation.h"
#include "trainer/forest/forest_fitting.h"
#include "trainer/sparsify/pruning.h"

namespace sparsecore {
namespace {

// Less than the log-odds that Target::kSmoothing gives a normal event, so strangeness alone can't
// raise the score of one that the network is sure of to even odds.
constexpr float kMostLift = 6;

absl::Status CheckEnoughNormal(const Selection& examples) {
  constexpr size_t kNamesShown = 8;
  size_t normal = 0;
  std::vector<std::string> names;
  for (const auto& [name, group] : GroupByAttack(examples)) {
    if (name.empty()) {
      normal = group.size();
    } else if (names.size() < kNamesShown) {
      names.push_back(absl::Utf8SafeCHexEscape(name));
    }
  }
  if (names.empty() && normal < kLeastEventsWithoutAttacks) {
    return absl::InvalidArgumentError(
        absl::StrCat("no event is labelled as an attack, and ", normal,
                     " are too few to learn what is normal. Give at least ",
                     kLeastEventsWithoutAttacks, ", and better many thousands"));
  }
  if (normal == 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("the events are attacks only (labels: ", absl::StrJoin(names, ", "),
                     "), and training needs normal traffic too. Add some, labelled normal, benign, "
                     "0, false or -"));
  }
  return absl::OkStatus();
}

class TrainingRun {
 public:
  TrainingRun(const Selection& examples, const ParserSettings& parser, const Recipe& recipe,
              const TrainOptions& options)
      // Whole units can be chosen only from among all their blocks.
      : recipe_(recipe.Starting(/*dense=*/options.dense || options.structured)),
        options_(options),
        examples_(examples),
        split_(SplitForValidation(examples)),
        stages_(options.steps > 0 ? options.steps : recipe.StepsFor(split_.training.size()),
                options.schedule),
        pool_(options.threads),
        random_(options.seed),
        model_(recipe.Blank(parser)) {}

  absl::StatusOr<Trained> Run(bool remember, const ProgressCallback& report) && {
    // A caller with a memory keeps its model's baseline and profile, which depend on the slots.
    if (remember) {
      FitInference(split_.training, model_.parser);
      // From all of them, as holding out blocks would cut sessions in two.
      model_.profile = FitProfile(examples_, model_.parser);
    }
    model_.baseline = FitBaseline(split_.training, model_.parser);
    if (std::ranges::any_of(split_.training, &Example::is_attack)) {
      SC_RETURN_IF_ERROR(FitClassifier(report));
      FillRowBudget();
      ChooseLift();
      model_.surrogate = FitSurrogate(model_, split_.training, random_);
      if (options_.defence == Defence::kSmoothing) {
        model_.neighbours = PickNeighbours(model_, split_.training, random_);
      }
    }
    Validate();
    if (remember) Remember();
    result_.training_events = std::ssize(split_.training);
    result_.step_backs = stages_.step_backs();
    result_.model = std::move(model_);
    return std::move(result_);
  }

 private:
  absl::Status FitClassifier(const ProgressCallback& report) {
    FitFeatures();
    const Disguises disguises(split_.training, model_.parser, random_);
    const auto go_on = [&] { return !report || report({.steps = stages_.steps_left()}); };
    SC_ASSIGN_OR_RETURN(FittedForests forests,
                        FitForests(model_, split_.training,
                                   options_.defence >= Defence::kPadding ? &disguises : nullptr,
                                   random_.Next(), pool_, go_on));
    model_.features.forest = std::move(forests.whole);
    model_.weights = InitialWeights(recipe_.shape, FirstMask(), random_);
    return FitWeights(disguises, forests, report);
  }

  // The lift is for attacks that training lacks, so validation can only show what it costs. It is
  // halved if that ranks the known attacks clearly better.
  void ChooseLift() {
    constexpr double kClearGain = 2e-4;  // Of PR-AUC.
    const auto pr_auc_with = [&](float lift) {
      model_.most_lift = lift;
      return Evaluate(ScoreExamples(model_, split_.validation, pool_), {}).pr_auc;
    };
    model_.lift_fades = true;
    const double with_whole = pr_auc_with(kMostLift);
    if (pr_auc_with(kMostLift / 2) < with_whole + kClearGain) model_.most_lift = kMostLift;
  }

  void FitFeatures() {
    FeatureFitter fitter(model_.features);
    ExampleReader reader;
    for (const Example* example : split_.training) {
      fitter.Observe(reader.Read(*example, model_.parser), example->history);
    }
    model_.features = std::move(fitter).Finish();
  }

  // A feature of a single event could only memorise it. Left without a row, it shows the model what
  // the unseen features of later events will be like.
  std::vector<bool> RowsWorthTraining() {
    const std::vector<uint32_t> counts = CountChannels(model_, split_.training, pool_);
    std::vector<bool> rows(counts.size());
    for (size_t channel = 0; channel < rows.size(); ++channel) rows[channel] = counts[channel] > 1;
    return rows;
  }

  Mask FirstMask() {
    Mask mask = Mask::Filled(recipe_.shape, !recipe_.regrowth);
    mask.rows = RowsWorthTraining();
    if (!recipe_.regrowth) return mask;
    return WithRandomBlocks(std::move(mask), BudgetFor(recipe_.shape, SparsityTargets()), 1,
                            random_);
  }

  absl::Status FitWeights(const Disguises& disguises, const FittedForests& forests,
                          const ProgressCallback& report) {
    malloc_trim(0);  // The fitting before has left much behind, and the peak of memory comes now.
    Optimiser optimiser(FastKernels(), model_.weights, recipe_.moments());
    TrainingStep step(recipe_.StepFor(options_.defence), random_.Next(), pool_, &disguises,
                      options_.offload);
    Curriculum curriculum(split_.training, model_, forests, random_.Next());
    // Checked after every stage, so kept to a fraction of a stage's cost.
    const size_t probe_size = std::min<size_t>(stages_.steps_per_stage() * recipe_.batch, 4096);
    probe_ = BalancedSample(split_.validation, {probe_size * 3 / 4, probe_size / 4}, random_);
    std::vector<Lesson> batch(recipe_.batch);
    Progress progress;

    while (!stages_.done()) {
      progress.steps = progress.step + stages_.steps_left();
      if (!options_.dense) progress.sparsity = MeasureSparsity(model_.weights).overall;
      for (int64_t i = 0; i < stages_.steps_per_stage(); ++i) {
        curriculum.Draw(batch);
        const double loss =
            step.Run(batch, recipe_.rates.Times(stages_.RateFactor(i)), optimiser, model_);
        if (!std::isfinite(loss)) {
          return absl::InternalError("training diverged; try another --seed");
        }
        progress.loss += (loss - progress.loss) / std::min(++progress.step, int64_t{50});
        if (report && !report(progress)) return absl::CancelledError("training was cancelled");
      }
      step.CatchUp(optimiser, model_);
      EndStage(optimiser);
      if (stages_.just_took_shape()) curriculum.ChooseTeachers(model_, split_.validation, pool_);
      if (stages_.just_settled()) curriculum.AlignThresholds(model_, split_.validation, pool_);
    }
    result_.steps = progress.step;
    return absl::OkStatus();
  }

  void EndStage(Optimiser& optimiser) {
    if (options_.dense || !stages_.pruning_is_soft()) return stages_.Advance();
    stages_.Advance(ProbeValidation());
    Budget budget = BudgetFor(recipe_.shape, SparsityTargets(), stages_.sparsity_level());
    if (recipe_.regrowth) budget.blocks = BudgetFor(recipe_.shape, SparsityTargets()).blocks;
    Mask mask = options_.structured ? KeepWholeUnits(optimiser.trained(), model_.weights, budget)
                                    : KeepLargest(optimiser.trained(), budget);
    model_.weights = {};  // First, so that memory never holds both.
    model_.weights = optimiser.trained().Select(mask);
    if (!stages_.pruning_is_soft()) return optimiser.Restrict(mask);
    if (!recipe_.regrowth) return;
    mask.rows = optimiser.trained().embedding.Mask();
    optimiser.Restrict(
        WithRandomBlocks(std::move(mask), budget, recipe_.regrowth->candidates, random_));
  }

  // Rows that training never met are live too, as zeros, as far as the budget goes. They are the
  // first to make way when a later round revives others, so its sparsity stays exactly the same.
  void FillRowBudget() {
    const Budget budget = BudgetFor(recipe_.shape, SparsityTargets(), options_.dense ? 0 : 1);
    Mask mask = model_.weights.LiveMask();
    for (size_t channel = 0, live = model_.weights.embedding.live_rows(); live < budget.rows;
         ++channel) {
      live += mask.rows[channel] ? 0 : 1;
      mask.rows[channel] = true;
    }
    model_.weights = model_.weights.Select(mask);
  }

  void Remember() {
    result_.memory = {.replay = CopyOf(BalancedSample(split_.training, kReplayQuota, random_)),
                      .guard = CopyOf(BalancedSample(split_.validation, kGuardQuota, random_))};
    MarkMisjudged(model_, result_.memory.replay, pool_);
    MarkMisjudged(model_, result_.memory.guard, pool_);
  }

  double ProbeValidation() { return Evaluate(ClassifyExamples(model_, probe_, pool_), {}).pr_auc; }

  void Validate() {
    const std::vector<Outcome> outcomes = ScoreExamples(model_, split_.validation, pool_);
    if (model_.has_classifier()) {
      model_.normal_logits = NormalLogits(outcomes);
      if (std::ranges::any_of(split_.validation, &Example::is_attack)) {
        model_.threshold = BestF1Threshold(outcomes);
      }
    }
    const Evaluation& validation = result_.validation =
        Evaluate(outcomes, ThresholdsOf(model_, options_.budget));
    const std::optional<double> budget =
        model_.has_classifier() ? options_.budget.total : NoveltyShare(model_, options_.budget);
    if (budget && *budget * static_cast<double>(validation.normal_events) < 1e6) {
      result_.warnings.push_back(absl::StrCat(
          "the ", validation.normal_events,
          " normal events held out are too few to show that the false-alert budget is kept"));
    }
    if (!model_.has_classifier()) return;

    for (const AttackRow& row : validation.attacks) {
      if (2 * row.caught >= row.events) continue;
      result_.warnings.push_back(absl::StrFormat(
          "could not learn the label '%s': the model catches %d of its %d held-out events. Give "
          "more "
          "of them, and label only the events of the attack, not the traffic around it",
          absl::Utf8SafeCHexEscape(row.name), row.caught, row.events));
    }
    constexpr int64_t kFewAttacks = 10;
    if (validation.attack_events() < kFewAttacks) {
      result_.warnings.push_back(absl::StrCat(
          "only ", validation.attack_events(),
          " attack events could be held out, so the threshold and these figures are rough; more "
          "labelled attacks would firm them up"));
    }
    if (const double best = stages_.best_validation(), last = ProbeValidation();
        last < TrainingSchedule::kStepBackBelow * best) {
      result_.warnings.push_back(absl::StrFormat(
          "validation PR-AUC ended at %.3f after reaching %.3f; more --steps, or --dense, may do "
          "better",
          last, best));
    }
  }

  const Recipe recipe_;
  const TrainOptions& options_;
  const Selection& examples_;
  const Split split_;
  Selection probe_;
  TrainingSchedule stages_;
  ThreadPool pool_;
  Random random_;
  Model model_;
  Trained result_;
};

}  // namespace

absl::StatusOr<Trained> TrainWithRecipe(std::span<const Example> examples,
                                        const ParserSettings& parser, const Recipe& recipe,
                                        const TrainOptions& options,
                                        const ProgressCallback& progress) {
  const Selection all = SelectAll(examples);
  SC_RETURN_IF_ERROR(recipe.shape.Validate());
  SC_RETURN_IF_ERROR(CheckEnoughNormal(all));
  return TrainingRun(all, parser, recipe, options).Run(/*remember=*/true, progress);
}

absl::StatusOr<Trained> TrainWithoutMemory(const Selection& examples, const ParserSettings& parser,
                                           const Recipe& recipe, const TrainOptions& options,
                                           const ProgressCallback& progress) {
  SC_RETURN_IF_ERROR(recipe.shape.Validate());
  SC_RETURN_IF_ERROR(CheckEnoughNormal(examples));
  return TrainingRun(examples, parser, recipe, options).Run(/*remember=*/false, progress);
}

absl::StatusOr<Trained> Train(std::span<const Example> examples, const ParserSettings& parser,
                              const TrainOptions& options, const ProgressCallback& progress) {
  return TrainWithRecipe(examples, parser, Recipe::For(options.preset), options, progress);
}

}  // namespace sparsecore
