#include "trainer/train.h"

#include <algorithm>
#include <string>
#include <vector>

#include "engine/model/model_codec.h"
#include "engine/model/weights.h"
#include "tests/support/features.h"
#include "tests/support/plant_data.h"
#include "trainer/data/selection.h"
#include "trainer/evaluation/evaluation.h"

namespace sparsecore {
namespace {

absl::StatusOr<Trained> TrainSmall(const std::vector<Example>& examples,
                                   const TrainOptions& options,
                                   const ProgressCallback& progress = {}) {
  return TrainWithRecipe(examples, {}, SmallRecipe(), options, progress);
}

TEST(TrainTest, LearnsSimulatedAttacksAtThePlantsRateAndMeetsTheSparsityTargets) {
  ASSERT_OK_AND_ASSIGN(
      const Trained trained,
      TrainSmall(PlantExamples(120'000, {.attack_rate = 0.0018}), {.threads = 1, .steps = 1600}));
  const Sparsity sparsity = MeasureSparsity(trained.model.weights);
  EXPECT_GE(sparsity.overall, 0.903);
  EXPECT_GE(sparsity.embedding, 0.95);
  EXPECT_GE(sparsity.encoder, 0.85);
  EXPECT_GE(sparsity.head, 0.70);

  const std::vector<Example> unseen = PlantExamples(60'000, {.seed = 2, .attack_rate = 0.0018});
  ThreadPool pool(1);
  const Evaluation evaluation = Evaluate(ScoreExamples(trained.model, SelectAll(unseen), pool),
                                         ThresholdsOf(trained.model, {}));
  EXPECT_GT(evaluation.recall(), 0.6);
  EXPECT_GT(evaluation.precision(), 0.7);
}

TEST(TrainTest, WithRegrowthItIsSparseFromTheFirstStepAndItsBlocksMove) {
  Recipe recipe = SmallRecipe();
  recipe.regrowth = {.candidates = 0.3, .matrix_rate = 1e-2F, .events_per_tile = 4};
  const std::vector<Example> examples = PlantExamples(6000, {.attack_rate = 0.1});
  const auto train = [&](int64_t steps, int threads) {
    return TrainWithRecipe(examples, {}, recipe, {.threads = threads, .steps = steps}).value();
  };
  const Trained trained = train(800, 1);
  EXPECT_GE(MeasureSparsity(trained.model.weights).encoder, 0.85);
  EXPECT_GT(trained.validation.pr_auc, 0.9);

  // At a rate of 0 no candidate grows, so the first blocks stay.
  recipe.regrowth->matrix_rate = 0;
  const Weights unmoved = train(40, 1).model.weights;
  EXPECT_EQ(unmoved.matrices[1].blocks(), trained.model.weights.matrices[1].blocks());
  EXPECT_NE(unmoved.matrices[1].Mask(), trained.model.weights.matrices[1].Mask());
  EXPECT_EQ(unmoved.matrices[1].Mask(), train(80, 3).model.weights.matrices[1].Mask());
}

class BriefTrainingTest : public testing::Test {
 protected:
  const PlantOptions plant_{.attack_rate = 0.1};
  const std::vector<Example> examples_ = PlantExamples(1500, plant_);
};

TEST_F(BriefTrainingTest, ASeedRepeatsToTheByteOnAnyNumberOfThreads) {
  ASSERT_OK_AND_ASSIGN(const Trained alone, TrainSmall(examples_, {.threads = 1, .steps = 40}));
  ASSERT_OK_AND_ASSIGN(const Trained together, TrainSmall(examples_, {.threads = 3, .steps = 40}));
  ASSERT_OK_AND_ASSIGN(const Trained other, TrainSmall(examples_, {.seed = 2, .steps = 40}));
  EXPECT_TRUE(EncodeModel(together.model) == EncodeModel(alone.model));
  EXPECT_TRUE(together.memory.replay == alone.memory.replay);
  EXPECT_FALSE(other.model.weights == alone.model.weights);
}

TEST_F(BriefTrainingTest, TheTrainerScoresAsTheServerDoes) {
  ASSERT_OK_AND_ASSIGN(const Trained trained, TrainSmall(examples_, {.steps = 40}));
  ThreadPool pool(2);
  std::vector<float> scores;
  for (const Outcome& outcome : ScoreExamples(trained.model, SelectAll(examples_), pool)) {
    scores.push_back(outcome.score);
  }
  EXPECT_EQ(ScoresOf(trained.model, PlantRecords(examples_.size(), plant_)), scores);
}

TEST_F(BriefTrainingTest, TheGuardSetIsApartFromTheReplayMemory) {
  ASSERT_OK_AND_ASSIGN(const Trained trained, TrainSmall(examples_, {.steps = 40}));
  EXPECT_TRUE(std::ranges::any_of(trained.memory.guard, &Example::is_attack));
  EXPECT_TRUE(std::ranges::any_of(trained.memory.replay, &Example::is_attack));
  for (const Example& example : trained.memory.guard) {
    ASSERT_EQ(std::ranges::count(trained.memory.replay, example), 0);
  }
}

TEST_F(BriefTrainingTest, DensePrunesNothing) {
  ASSERT_OK_AND_ASSIGN(const Trained trained, TrainSmall(examples_, {.dense = true, .steps = 40}));
  EXPECT_EQ(MeasureSparsity(trained.model.weights).overall, 0);
}

TEST_F(BriefTrainingTest, AFalseAlertBudgetSetsTheThresholdAndWarnsIfItCannotBeShown) {
  ASSERT_OK_AND_ASSIGN(const Trained trained, TrainSmall(examples_, {.steps = 40, .budget = {10}}));
  EXPECT_EQ(trained.validation.false_alerts, 0);
  EXPECT_THAT(trained.warnings, testing::Contains(testing::HasSubstr("budget")));
}

TEST_F(BriefTrainingTest, ProgressReachesItsEndAndCanCancel) {
  Progress last;
  ASSERT_OK(TrainSmall(examples_, {.steps = 40}, [&](const Progress& now) {
    EXPECT_EQ(now.step, last.step + 1);
    last = now;
    return true;
  }));
  EXPECT_EQ(last.step, last.steps);
  EXPECT_THAT(TrainSmall(examples_, {}, [](const Progress& now) { return now.step < 3; }),
              FailsWith(absl::StatusCode::kCancelled, "cancelled"));
}

TEST(TrainTest, OneClassAloneGetsTheCauseAndTheRemedy) {
  constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;
  const std::vector<Example> attacks(20, {RawLine("flood"), {}, "dos"});
  EXPECT_THAT(Train(attacks, {}, {}), FailsWith(kInvalid, "attacks only (labels: dos)"));
  const std::vector<Example> normal(20, {RawLine("fine")});
  EXPECT_THAT(Train(normal, {}, {}), FailsWith(kInvalid, "Give at least 40"));
  EXPECT_THAT(Train({}, {}, {}), FailsWith(kInvalid, "too few"));
}

TEST(TrainTest, AHandfulOfEventsGivesAModelThatLoadsAndAWarning) {
  for (size_t count = 2; count <= 10; ++count) {
    std::vector<Example> examples(count, {count == 5 ? Record() : RawLine("fine")});
    for (size_t i = 0; i < count; i += 3) examples[i] = {RawLine("flood"), {}, "dos"};
    TrainOptions options{.threads = 1, .steps = 1};
    if (count % 2 == 0) options.budget.total = 0;
    ASSERT_OK_AND_ASSIGN(const Trained trained,
                         TrainWithRecipe(examples, {}, SmallRecipe(1000), options));
    EXPECT_OK(DecodeModel(EncodeModel(trained.model)));
    EXPECT_THAT(trained.warnings, testing::Contains(testing::HasSubstr("rough")));
  }
}

}  // namespace
}  // namespace sparsecore
