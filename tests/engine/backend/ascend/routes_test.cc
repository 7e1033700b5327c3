#include <string>
#include <tuple>

#include "absl/strings/match.h"
#include "engine/backend/auto_backend.h"
#include "engine/backend/made_up.h"
#include "tests/engine/backend/ascend/on_the_double.h"
#include "trainer/recipe.h"

namespace sparsecore::ascend {
namespace {

using cann_double::ReadTotals;
using testing::HasSubstr;

// With our kernel or without, and with graphs or without.
class EachRouteTest : public OnTheDouble,
                      public testing::WithParamInterface<std::tuple<bool, bool>> {
 protected:
  EachRouteTest() {
    if (!std::get<0>(GetParam())) options_.kernel_library = "libmissing.so";
    options_.capture_graphs = std::get<1>(GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(Ascend, EachRouteTest, testing::Combine(testing::Bool(), testing::Bool()));

TEST_P(EachRouteTest, RaggedBatchesInAnyOrderAgreeWithTheCpu) {
  StartWith(TinyWeights());
  EXPECT_THAT(backend_->Describe(),
              HasSubstr(std::get<0>(GetParam()) ? "gathering with our kernel"
                                                : "aclnn, not our kernel: libmissing.so"));
  for (int trial = 0; trial < 10; ++trial) {
    TripletTensor batch = TinyBatch(random_.Below(100));
    batch.AddEvent(1 + random_.Below(kMaxTokens));  // With no feature at all.
    for (Tile& tile : batch.tiles()) random_.Shuffle(tile.triplets);
    ExpectTheCardsScore(batch);
  }
}

TEST_P(EachRouteTest, LongEventsTakeALargerShapeAndOnlyATileBeyondTheLimitGoesToTheCpu) {
  StartWith(TinyWeights());
  TripletTensor batch = TinyBatch(Tile::kMaxEvents);
  const auto add_event = [&](int64_t triplets) {
    batch.AddEvent(3);
    for (int64_t i = 0; i < triplets; ++i) {
      batch.Add(i % 3, random_.Below(TinyShape().channels), 0.01F);
    }
  };
  add_event(3000);
  add_event(options_.most_events * kTripletsPerEvent - 3000);
  ExpectTheCardsScore(batch);

  add_event(1);
  EXPECT_EQ(RunModel(*loaded_, batch).back(), OnCpu(batch).back());
  EXPECT_EQ(devices().fallbacks().size, 3);
  EXPECT_EQ(devices().fallbacks().total(), 3);
}

TEST_P(EachRouteTest, ABatchOfCompactTakesAtMostThirtyLaunchesOrOneGraph) {
  const Recipe recipe = Recipe::For(Preset::kCompact);
  StartWith(MadeUpWeights(recipe.shape, 0.15, random_), recipe.max_tokens);
  const uint64_t before = ReadTotals().launches;
  // With the tokens of earlier events, an event can be longer than `max_tokens`.
  ExpectTheCardsScore(RandomBatch(50, recipe.shape.channels, random_));
  ASSERT_EQ(devices().states()[0].batches, 1);
  EXPECT_THAT(ReadTotals().launches - before,
              testing::AllOf(testing::Ge(1), testing::Le(options_.capture_graphs ? 1 : 30)));
}

TEST_P(EachRouteTest, EveryWorkerIsWarmSoScoringPlansCapturesAndAllocatesNothing) {
  options_.workers = 3;
  StartWith(TinyWeights());
  const cann_double::Totals before = ReadTotals();
  for (const size_t events : {1, 3, 500, 16, 64, 1}) {
    ExpectTheCardsScore(TinyBatch(events));
    ExpectTheCardsScore(RandomBatch(events, TinyShape().channels, random_, 16));
  }
  EXPECT_EQ(ReadTotals().cold_plans, before.cold_plans);
  EXPECT_EQ(ReadTotals().captures, before.captures);
  EXPECT_EQ(ReadTotals().allocations, before.allocations);
}

TEST_P(EachRouteTest, ASwapAndAFaultLeakNothing) {
  StartWith(TinyWeights());
  const cann_double::Census before = cann_double::TakeCensus();
  loaded_ = backend_->Load(model_).value();
  EXPECT_EQ(cann_double::TakeCensus(), before);
  Inject({kSynchronise, 507014, /*skip=*/1});
  const TripletTensor batch = TinyBatch(5);
  EXPECT_EQ(RunModel(*loaded_, batch), OnCpu(batch));
  AwaitRecovery();
  EXPECT_EQ(cann_double::TakeCensus(), before);
  ExpectTheCardsScore(batch);
}

using AscendRouteTest = OnTheDouble;

TEST_F(AscendRouteTest, WhatWaitsGoesInBatchesOfUpTo1024AndOneEventGoesAtOnce) {
  options_.most_events = Options().most_events;
  options_.workers = 1;
  StartWith(RandomWeights(TinyShape(1), 0.5, random_), 16);
  EXPECT_EQ(loaded_->full_batch(), 1024);
  for (const auto& [events, batches] : {std::pair(1, 1), {1024, 2}, {1025, 4}}) {
    ExpectTheCardsScore(RandomBatch(events, TinyShape().channels, random_, 16));
    EXPECT_EQ(devices().states()[0].batches, batches);
  }
}

TEST_F(AscendRouteTest, AKernelThatIsWrongOrFaultsOnOneCardIsLeftOutThere) {
  cann_double::SetCards(2);
  for (const auto& [code, skip, words] :
       {std::tuple(cann_double::kWrongAnswer, 0, "differs from the CPU"),
        {cann_double::kWrongAnswer, 1, "hides an overflow"},
        {507035, 0, "faulted"}}) {
    cann_double::ClearFaults();
    loaded_.reset();
    backend_.reset();
    Inject({.call = cann_double::kGatherCall, .code = code, .skip = skip, .times = -1, .card = 1});
    StartWith(TinyWeights());
    for (int call = 0; call < 2; ++call) ExpectTheCardsScore(TinyBatch(5));
    const std::vector<DeviceState> states = devices().states();
    EXPECT_EQ(states[0].gather, "our kernel");
    EXPECT_THAT(states[1].gather, AllOf(testing::StartsWith("aclnn"), HasSubstr(words)));
    EXPECT_EQ(states[1].events, 5);
  }
}

TEST_F(AscendRouteTest, WithoutASoundFusedNormItAddsAndThenNormalises) {
  for (const int code : {561003, 161002, cann_double::kWrongAnswer}) {
    cann_double::ClearFaults();
    loaded_.reset();
    Inject({.call = "aclnnAddLayerNormGetWorkspaceSize", .code = code, .times = -1});
    StartWith(TinyWeights());
    ExpectTheCardsScore(TinyBatch(20));
  }
}

TEST_F(AscendRouteTest, AGraphThatCannotBeCapturedRefusesTheSwapAndLeaksNothing) {
  options_.capture_graphs = true;
  StartWith(TinyWeights());
  const cann_double::Census before = cann_double::TakeCensus();
  Inject({"aclmdlRICaptureBegin", 207001, /*skip=*/3});
  EXPECT_THAT(backend_->Load(model_), FailsWith(absl::StatusCode::kUnavailable, "out of memory"));
  AwaitRecovery();
  EXPECT_EQ(cann_double::TakeCensus(), before);
  ExpectTheCardsScore(TinyBatch(3));
}

TEST_F(AscendRouteTest, AutoKeepsEachModelOnWhicheverIsFaster) {
  absl::Duration card_time;
  bool fail_while_timed = false;
  backend_ = CreateAutoBackend(CreateBackend(options_),
                               [&](const LoadedModel& model, const TripletTensor& batch) {
                                 if (fail_while_timed) Inject({kSynchronise, 507015});
                                 RunModel(model, batch);
                                 return model.full_batch() > 0 ? card_time : absl::Milliseconds(2);
                               });
  model_ = ModelOf(TinyWeights());
  const auto choose = [&](int milliseconds) {
    card_time = absl::Milliseconds(milliseconds);
    loaded_ = backend_->Load(model_).value();
    const bool on_card = devices().states()[0].model_bytes > 0;
    EXPECT_EQ(absl::StartsWith(backend_->Describe(), "ascend"), on_card);
    return on_card;
  };
  EXPECT_TRUE(choose(1));
  EXPECT_FALSE(choose(3));
  EXPECT_THAT(backend_->Describe(),
              HasSubstr("an event took 46.9 us on a card and 31.2 us on one core"));
  Inject({"aclrtMalloc", 207001});
  EXPECT_FALSE(choose(1));
  EXPECT_THAT(backend_->Describe(), HasSubstr("out of memory"));

  fail_while_timed = true;
  loaded_ = backend_->Load(model_).value();
  EXPECT_THAT(backend_->Describe(), HasSubstr("was not timed"));
  EXPECT_GT(loaded_->full_batch(), 0);
}

}  // namespace

}  // namespace sparsecore::ascend
