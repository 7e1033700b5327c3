#include "engine/backend/backend.h"
#include "engine/backend/cpu/cpu_backend.h"
#include "engine/open_backend.h"
#include "tests/support/random_network.h"
#include "tests/support/status_matchers.h"

namespace sparsecore {
namespace {

TEST(SchedulerTest, PrunedMatricesRunSparseAndFullOnesDense) {
  Random random(4);
  EXPECT_EQ(ChooseKernel(RandomMatrix(64, 64, 0.15, random)), KernelKind::kSparse);
  EXPECT_EQ(ChooseKernel(RandomMatrix(64, 64, 1, random)), KernelKind::kDense);
}

TEST(SchedulerTest, ConvertsOnlyWhenThatPaysForItself) {
  Random random(5);
  const BlockMatrix matrix = RandomMatrix(64, 64, 0.7, random);
  EXPECT_EQ(ChooseKernel(matrix, {.sparse_block = 2, .conversion = 20, .strips = 1000}),
            KernelKind::kDense);
  EXPECT_EQ(ChooseKernel(matrix, {.sparse_block = 2, .conversion = 20, .strips = 10}),
            KernelKind::kSparse);
}

TEST(SchedulerTest, ChoosesForEachMatrixAndChangesNoScore) {
  Random random(6);
  Weights weights = RandomWeights(TinyShape(), 0.2, random);
  const KernelCosts costs{.sparse_block = 2};
  EXPECT_FALSE(ScheduleKernels(weights, costs).has_value());

  weights.matrices[1] =
      RandomMatrix(weights.matrices[1].outputs(), weights.shape.width, 0.8, random);
  const Weights scheduled = ScheduleKernels(weights, costs).value();
  for (size_t i = 0; i < scheduled.matrices.size(); ++i) {
    EXPECT_EQ(scheduled.matrices[i].dense(), i == 1);
  }
  const Tile tile = RandomTile({5, 32}, weights.shape.channels, random);
  EXPECT_EQ(LogitsOf(FastKernels(), scheduled, tile), LogitsOf(FastKernels(), weights, tile));
}

TEST(BackendTest, OnlyWideMatricesAreRoundedAndThatHardlyMovesAScore) {
  Random random(7);
  for (const size_t feed_forward : {256, 1024}) {
    Shape shape = TinyShape();
    shape.feed_forward = feed_forward;
    const auto model =
        std::make_shared<const Model>(Model{.weights = RandomWeights(shape, 0.2, random)});
    TripletTensor batch;
    batch.Reset(shape.channels);
    batch.AddEvent(9);
    for (uint32_t channel = 0; channel < 200; ++channel) batch.Add(channel % 9, channel, 1);
    const auto logit_in = [&](Precision precision) {
      float logit = 0;
      EXPECT_OK(CreateCpuBackend(precision)->Load(model).value()->Run(batch, {&logit, 1}));
      return logit;
    };
    const float exact = logit_in(Precision::kFloat);
    EXPECT_NEAR(logit_in(Precision::kFastest), exact, 0.05);
    EXPECT_EQ(logit_in(Precision::kFastest) != exact,
              feed_forward == 1024 && FastKernels().int8_product != nullptr);
  }
}

TEST(BackendTest, AnUnknownNameSaysWhatToUse) {
  EXPECT_THAT(OpenBackend("abacus"),
              FailsWith(absl::StatusCode::kInvalidArgument, "--backend cpu"));
}

TEST(BackendTest, RefusesABatchMadeForAnotherModel) {
  ASSERT_OK_AND_ASSIGN(const auto backend, OpenBackend("cpu"));
  ASSERT_OK_AND_ASSIGN(
      const auto loaded,
      backend->Load(std::make_shared<const Model>(Model{.weights = Weights::Empty(TinyShape())})));
  TripletTensor batch;
  batch.Reset(TinyShape().channels + 1);
  EXPECT_THAT(loaded->Run(batch, {}), FailsWith(absl::StatusCode::kInternal, "this model"));
}

}  // namespace
}  // namespace sparsecore
