#include <algorithm>
#include <cmath>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/plant_data.h"
#include "tests/support/random_network.h"
#include "trainer/sparsify/pruning.h"
#include "trainer/step/training_step.h"

namespace sparsecore {
namespace {

TEST(LossTest, IsWeightedCrossEntropy) {
  const Loss loss = CrossEntropy(std::log(3.0F), {.score = 1, .weight = 2});
  EXPECT_NEAR(loss.value, -2 * std::log(0.75), 1e-6);
  EXPECT_NEAR(loss.slope, -0.5, 1e-6);
}

TEST(LossTest, StaysFiniteForAWildLogit) {
  EXPECT_DOUBLE_EQ(CrossEntropy(1e4F, {0}).value, 1e4);
  EXPECT_DOUBLE_EQ(CrossEntropy(-1e4F, {1}).value, 1e4);
  EXPECT_EQ(CrossEntropy(-1e4F, {1}).slope, -1);
}

TEST(LossTest, PullsBackALogitThatWouldSaturate) {
  EXPECT_GT(CrossEntropy(15, Target::ForLabel(true)).slope, 0);
  EXPECT_LT(CrossEntropy(-15, Target::ForLabel(false)).slope, 0);
}

TEST(OptimiserTest, AFirstStepIsOneRateLongAndDecaysOnlyMatrices) {
  Random random(5);
  const Weights before = RandomWeights(TinyShape(1), 1, random);
  Weights live = before;
  Optimiser optimiser(FastKernels(), before);
  optimiser.BeginStep({.embedding = 0.1F, .matrices = 0.01F, .weight_decay = 2});
  optimiser.gradient().embedding.row(1)[0] = 30;
  optimiser.gradient().matrices[0].values[0] = -0.5F;
  optimiser.gradient().readout[0] = 4;
  // The row is used twice, and must be updated once.
  const Tile tile{.triplets = {{0, 0, 1}, {1, 0, 1}}, .starts = {0, 2}};
  const std::vector<const Tile*> tiles = {&tile};
  for (const Slice& slice : optimiser.slices()) optimiser.Update(slice, tiles, live);

  EXPECT_NEAR(live.embedding.row(1)[0], before.embedding.row(1)[0] - 0.1, 1e-5);
  EXPECT_EQ(live.embedding.row(1)[1], before.embedding.row(1)[1]);
  EXPECT_NEAR(live.matrices[0].values[0], before.matrices[0].values[0] * 0.98 + 0.01, 1e-5);
  EXPECT_EQ(live.matrices[0].bias, before.matrices[0].bias);
  EXPECT_NEAR(live.readout[0], before.readout[0] - 0.01, 1e-5);
  EXPECT_EQ(optimiser.gradient(), Weights::Empty(before.shape).Select(before.LiveMask()));
}

class TrainingStepTest : public testing::Test {
 protected:
  TrainingStepTest() {
    for (const Example& example : examples_) {
      batch_.push_back({&example, Target::ForLabel(example.is_attack())});
    }
    model_.weights = RandomWeights(TinyShape(), 0.5, random_);
  }

  // Returns each step's loss.
  std::vector<double> Steps(int count, Optimiser& optimiser, int threads = 1,
                            const StepOptions& options = {}) {
    ThreadPool pool(threads);
    TrainingStep step(options, 1, pool);
    std::vector<double> losses(count);
    for (double& loss : losses) loss = step.Run(batch_, {0.02F, 0.01F, 0.1F}, optimiser, model_);
    return losses;
  }

  Random random_{6};
  std::vector<Example> examples_ = PlantExamples(41, {.attack_rate = 0.5});
  std::vector<Lesson> batch_;
  Model model_{.features = {.channels = TinyShape().channels}};
};

TEST_F(TrainingStepTest, LearnsABatchAndLeavesTheMaskAlone) {
  const Mask mask = model_.weights.LiveMask();
  Optimiser optimiser(FastKernels(), model_.weights);
  const std::vector<double> losses = Steps(120, optimiser);
  EXPECT_LT(losses.back(), losses.front() / 10);
  EXPECT_EQ(model_.weights.LiveMask(), mask);
  EXPECT_EQ(model_.weights, optimiser.trained());
}

TEST_F(TrainingStepTest, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Weights start = model_.weights;
  const StepOptions options{.events_per_tile = 4, .drop_history = 0.3, .drop_feature = 0.1};
  Optimiser alone(FastKernels(), start);
  const std::vector<double> losses = Steps(5, alone, 1, options);
  model_.weights = start;
  Optimiser together(FastKernels(), start);
  EXPECT_EQ(Steps(5, together, 4, options), losses);
  EXPECT_EQ(together.trained(), alone.trained());
}

TEST_F(TrainingStepTest, AModelThatImitatesItselfStaysStillWhateverTheNoise) {
  const Weights teacher = model_.weights;
  for (Lesson& lesson : batch_) lesson.imitate = true;
  Optimiser optimiser(FastKernels(), model_.weights);
  Steps(1, optimiser, 1, {.drop_feature = 0.3, .teacher = &teacher});
  EXPECT_EQ(model_.weights.embedding, teacher.embedding);

  batch_[0].imitate = false;
  Steps(1, optimiser, 1, {.drop_feature = 0.3, .teacher = &teacher});
  EXPECT_NE(model_.weights.embedding, teacher.embedding);
}

TEST_F(TrainingStepTest, FrozenWeightsKeepEveryBit) {
  const Weights before = model_.weights;
  Mask thawed = Mask::Filled(before.shape, false);
  Mask frozen = before.LiveMask();
  for (size_t i = 0; i < frozen.rows.size(); i += 2) {
    std::vector<bool>::swap(thawed.rows[i], frozen.rows[i]);
  }
  // The first band of one matrix.
  for (size_t i = 0; i < before.shape.width; ++i) {
    std::vector<bool>::swap(thawed.blocks[2][i], frozen.blocks[2][i]);
  }
  Weights trained = before.Select(thawed);
  trained.readout.clear();
  Optimiser optimiser(FastKernels(), trained);
  Steps(5, optimiser);

  EXPECT_NE(model_.weights.embedding, before.embedding);
  EXPECT_NE(model_.weights.matrices[2].values, before.matrices[2].values);
  std::copy_n(before.matrices[2].bias.begin(), kBlockHeight,
              model_.weights.matrices[2].bias.begin());
  EXPECT_EQ(model_.weights.Select(frozen), before.Select(frozen));
}

TEST_F(TrainingStepTest, ASoftlyPrunedWeightCanComeBackUntilTheMaskHardens) {
  const Mask mask = model_.weights.LiveMask();
  Budget budget{.rows = model_.weights.embedding.live_rows()};
  for (const BlockMatrix& matrix : model_.weights.matrices) {
    budget.blocks.push_back(matrix.blocks());
  }
  Optimiser optimiser(FastKernels(), model_.weights.Select(Mask::Filled(TinyShape(), true)));
  ASSERT_EQ(KeepLargest(optimiser.trained(), budget), mask);

  Steps(60, optimiser);
  EXPECT_EQ(model_.weights.LiveMask(), mask);
  const Mask next = KeepLargest(optimiser.trained(), budget);
  EXPECT_NE(next.rows, mask.rows);
  EXPECT_NE(next.blocks, mask.blocks);

  optimiser.Restrict(mask);
  Steps(5, optimiser);
  EXPECT_EQ(KeepLargest(optimiser.trained(), budget), mask);
  EXPECT_EQ(optimiser.trained(), model_.weights);
}

}  // namespace
}  // namespace sparsecore
