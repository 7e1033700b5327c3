#include <algorithm>
#include <cmath>
#include <thread>

#include "engine/backend/ascend/model/dense_model.h"
#include "engine/open_backend.h"
#include "tests/engine/backend/ascend/on_the_double.h"
#include "trainer/recipe.h"
#include "trainer/sparsify/pruning.h"

namespace sparsecore::ascend {
namespace {

using testing::Pointwise;

// CANN can be finalised only once, and the double then looks for leaks.
class FinaliseCann : public testing::Environment {
  void TearDown() override { ShutDownBackends(); }
};
const testing::Environment* const kFinaliser = testing::AddGlobalTestEnvironment(new FinaliseCann);

// As sparse as a trained one, and scaled so that each product's outputs are about 1 in size.
Weights RandomPreset(Preset preset, Random& random) {
  const Shape shape = Recipe::For(preset).shape;
  Weights weights = RandomWeights(shape, preset == Preset::kLarge ? 0.09 : 0.15, random);
  for (BlockMatrix& matrix : weights.matrices) {
    const double terms = static_cast<double>(matrix.blocks()) / static_cast<double>(matrix.bands());
    FillRandomly(matrix.values, random, std::sqrt(3 / terms));
  }
  return weights;
}

TEST(HalfTest, EveryValueSurvivesAndEveryMidpointRoundsToEven) {
  for (uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const auto next = static_cast<uint16_t>(bits + 1);
    const float middle = (ToFloat(Half{bits}) + ToFloat(Half{next})) / 2;
    ASSERT_TRUE(ToHalf(ToFloat(Half{bits})) == Half{bits} &&
                ToHalf(middle) == Half{bits % 2 == 0 ? bits : next} &&
                ToHalf(std::nextafter(middle, 0.0F)) == Half{bits} &&
                ToHalf(std::nextafter(middle, 1e9F)) == Half{next})
        << bits;
  }
  EXPECT_EQ(ToHalf(-2), Half{0xc000});
  EXPECT_EQ(ToFloat(Half{1}), 0x1p-24F);
  EXPECT_EQ(ToFloat(ToHalf(65519)), 65504);
  EXPECT_EQ(ToFloat(ToHalf(-65520)), -INFINITY);
  EXPECT_TRUE(std::isnan(ToFloat(ToHalf(NAN))));
}

TEST(DenseModelTest, CountsEveryProductOfAnUnprunedModel) {
  Random random(1);
  Shape shape = Recipe::For(Preset::kCompact).shape;
  shape.channels = 10;
  const Weights weights = RandomWeights(shape, 1, random);
  constexpr int64_t kPerQuery = 2 * 64 * 64 + 2 * 32 * 64 + 2 * 64 * 128;
  constexpr int64_t kPerKey = 2 * 64 * 64;
  EXPECT_EQ(DenseModel::From(weights).MultiplyAdds(32),
            33 * kPerQuery + 2 * 32 * kPerKey + 64 * 64);
}

TEST(ProbeTest, ForgivesOneEventThatIsALittleOffAndNothingMore) {
  const auto first_wrong = [](const std::vector<float>& given) {
    return Probe{.logits = {0, 10}}.FirstWrong(given);
  };
  EXPECT_EQ(first_wrong({0.09, 10.29, -0.09, 9.71}), std::nullopt);
  EXPECT_EQ(first_wrong({0.4, 10, 0.4, 10}), std::nullopt);
  EXPECT_EQ(first_wrong({0.11, 10, 0, 10.31}), 3);
  EXPECT_EQ(first_wrong({0.6}), 0);
  EXPECT_EQ(first_wrong({0, NAN}), 1);
}

using AscendScoringTest = OnTheDouble;

TEST_F(AscendScoringTest, TheCompactPresetAgreesWithTheCpuInBatchesOfAnySize) {
  StartWith(RandomPreset(Preset::kCompact, random_));
  for (const size_t events : {0, 1, 2, 5, 17, 64, 65, 150}) {
    ExpectTheCardsScore(RandomBatch(events, model_->weights.shape.channels, random_));
  }
  ExpectTheCardsScore(RandomBatch(9, model_->weights.shape.channels, random_, 16));
}

TEST_F(AscendScoringTest, TheLargePresetAgreesWithTheCpu) {
  options_.most_events = 16;
  options_.workers = 1;
  StartWith(RandomPreset(Preset::kLarge, random_));
  const TripletTensor batch = RandomBatch(4, model_->weights.shape.channels, random_);
  ExpectTheCardsScore(batch);
  const auto [least, most] = std::ranges::minmax(OnCpu(batch));
  EXPECT_GT(most - least, 10 * kLogitTolerance) << "or any constant would pass";
}

// At low densities, heads and channels are dead in each way: unwritten, unread, or all of a layer.
TEST_F(AscendScoringTest, OddShapesAndDeadHeadsAndChannelsAgreeWithTheCpu) {
  Start();
  int heads_dropped = 0;
  for (size_t trial = 0; trial < 12; ++trial) {
    const Shape shape = TinyShape(1 + trial % 3, trial % 2 == 0);
    Weights weights = RandomWeights(shape, 0.02 * static_cast<double>(trial), random_);
    weights.embedding = RandomTable(shape.channels, shape.embedding_width, 0.5, random_);
    heads_dropped += static_cast<int>(shape.heads - DenseModel::From(weights).layers[0].heads);
    model_ = ModelOf(std::move(weights));
    ASSERT_OK_AND_ASSIGN(loaded_, backend_->Load(model_));
    const TripletTensor batch = TinyBatch(10);
    EXPECT_THAT(RunModel(*loaded_, batch), Pointwise(testing::FloatNear(0.02F), OnCpu(batch)));
  }
  EXPECT_GT(heads_dropped, 3);
  EXPECT_EQ(devices().fallbacks().total(), 0);
}

TEST_F(AscendScoringTest, StructuredPruningSavesWorkThatScatteredPruningDoesNot) {
  const Shape shape = Recipe::For(Preset::kCompact).shape;
  Mask mask = Mask::Filled(shape, true);
  mask.rows = RandomBits(shape.channels, 0.04, random_);
  const Weights dense = InitialWeights(shape, mask, random_);
  const Budget budget = BudgetFor(shape, {});
  const Weights structured = dense.Select(KeepWholeUnits(dense, dense, budget));
  const auto work = [](const Weights& weights) {
    return DenseModel::From(weights).MultiplyAdds(kMaxTokens);
  };
  EXPECT_GT(work(dense.Select(KeepLargest(dense, budget))), work(dense) * 0.9);
  EXPECT_LT(work(structured), work(dense) * 0.26);
  StartWith(structured);
  ExpectTheCardsScore(RandomBatch(20, shape.channels, random_));
}

TEST_F(AscendScoringTest, AnEventThatOverflowsFp16GoesToTheCpuAlone) {
  StartWith(RandomWeights(TinyShape(), 1, random_));
  TripletTensor batch = TinyBatch(3);
  const std::vector<float> before = RunModel(*loaded_, batch);
  batch.AddEvent(2);
  for (uint32_t channel = 0; channel < 50; ++channel) batch.Add(1, channel, 60'000);

  EXPECT_THAT(RunModel(*loaded_, batch),
              testing::ElementsAre(before[0], before[1], before[2], OnCpu(batch).back()));
  EXPECT_EQ(devices().fallbacks().overflow, 1);
  EXPECT_OK(devices().states()[0].health);
}

TEST_F(AscendScoringTest, RefusesABatchMadeForAnotherModel) {
  StartWith(TinyWeights());
  float logit = 0;
  EXPECT_THAT(loaded_->Run(RandomBatch(1, 9999, random_), {&logit, 1}),
              FailsWith(absl::StatusCode::kInternal, "not made for this model"));
}

TEST_F(AscendScoringTest, EachBatchIsCopiedWhileTheOneBeforeItRuns) {
  options_.workers = 1;
  StartWith(TinyWeights());
  const uint64_t before = cann_double::ReadTotals().overlapped_copies;
  ExpectTheCardsScore(TinyBatch(4 * 64));
  EXPECT_EQ(devices().states()[0].batches, 4);
  EXPECT_EQ(cann_double::ReadTotals().overlapped_copies - before, 3);
}

TEST_F(AscendScoringTest, CallersShareCardsAndEachGetsItsOwnScores) {
  constexpr int kCallers = 6;
  constexpr int kCalls = 10;
  cann_double::SetCards(3);
  StartWith(TinyWeights());
  // Each card's two workers and its loader.
  EXPECT_EQ(cann_double::TakeCensus().contexts, 3 * 3);
  for (int call = 0; call < 3; ++call) ExpectTheCardsScore(TinyBatch(1));
  for (const DeviceState& state : devices().states()) EXPECT_EQ(state.events, 1);

  std::vector<std::thread> callers;
  for (int caller = 1; caller <= kCallers; ++caller) {
    callers.emplace_back([this, batch = TinyBatch(caller)] {
      for (int call = 0; call < kCalls; ++call) ExpectTheCardsScore(batch);
    });
  }
  for (std::thread& caller : callers) caller.join();
}

}  // namespace
}  // namespace sparsecore::ascend
