#include <atomic>
#include <future>
#include <string>
#include <thread>

#include "engine/backend/ascend/cann/library.h"
#include "engine/backend/ascend/card/card.h"
#include "engine/open_backend.h"
#include "tests/engine/backend/ascend/on_the_double.h"
#include "tests/support/eventually.h"

namespace sparsecore::ascend {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

struct Injection {
  const char* call;
  int code;
  const char* words;  // That the user is told.
};

std::string NameOf(const testing::TestParamInfo<Injection>& info) {
  return std::to_string(info.param.code);
}

using AscendFaultTest = OnTheDouble;
class InjectionTest : public OnTheDouble, public testing::WithParamInterface<Injection> {};
using FaultAtStartTest = InjectionTest;
class FaultWhileScoringTest : public InjectionTest {};

TEST_P(FaultAtStartTest, FailsNamingTheRemedyAndAutoTakesTheCpu) {
  Inject({.call = GetParam().call, .code = GetParam().code, .times = -1});
  EXPECT_THAT(OpenBackend("ascend"), FailsWith(StatusCode::kFailedPrecondition, GetParam().words));
  ASSERT_OK_AND_ASSIGN(const auto picked, OpenBackend("auto"));
  EXPECT_EQ(picked->devices(), nullptr);
  EXPECT_THAT(picked->Describe(), AllOf(testing::StartsWith("cpu"), HasSubstr(GetParam().words),
                                        HasSubstr(std::to_string(GetParam().code))));
}

INSTANTIATE_TEST_SUITE_P(
    Ascend, FaultAtStartTest,
    testing::Values(Injection{"aclnnSoftmaxGetWorkspaceSize", 561003, "operator package"},
                    Injection{"aclnnEmbeddingBagGetWorkspaceSize", 561107, "ASCEND_OPP_PATH"},
                    Injection{"aclnnAddGetWorkspaceSize", 561112, "operator package"},
                    Injection{"aclnnAddmmGetWorkspaceSize", 561103, "operator package"},
                    Injection{"aclrtSetDevice", 107001, "npu-smi"},
                    Injection{"aclrtGetDeviceCount", 207004, "no Ascend card"},
                    Injection{"aclrtMalloc", 207001, "out of memory"},
                    Injection{kSynchronise, 507015, "faulted"}),
    NameOf);

TEST_P(FaultWhileScoringTest, TheCpuScoresTheBatchAndTheCardIsResetAndComesBack) {
  StartWith(TinyWeights());
  const cann_double::Census healthy = cann_double::TakeCensus();
  const cann_double::Totals before = cann_double::ReadTotals();
  // The second wait is for the arithmetic, which is then left in flight.
  Inject({GetParam().call, GetParam().code, GetParam().call == kSynchronise ? 1 : 0});
  const TripletTensor batch = TinyBatch(5);
  EXPECT_EQ(RunModel(*loaded_, batch), OnCpu(batch));
  EXPECT_EQ(devices().fallbacks().device, 5);
  EXPECT_THAT(std::string(NextNews().health.message()),
              AllOf(HasSubstr(GetParam().words), HasSubstr("EZ9999: an injected fault Trace")));

  const DeviceState back = NextNews();
  EXPECT_OK(back.health);
  EXPECT_EQ(back.faults, 1);
  EXPECT_EQ(back.retries, 1);
  EXPECT_EQ(cann_double::ReadTotals().resets, before.resets + 1);
  EXPECT_EQ(cann_double::ReadTotals().repairs - before.repairs, GetParam().code == 507053 ? 1 : 0);
  EXPECT_EQ(cann_double::TakeCensus(), healthy);
  ExpectTheCardsScore(batch);
}

INSTANTIATE_TEST_SUITE_P(
    Ascend, FaultWhileScoringTest,
    testing::Values(Injection{"aclnnAddmmGetWorkspaceSize", 161001, "bug in SparseCore"},
                    Injection{"aclnnPermuteGetWorkspaceSize", 161002, "bug in SparseCore"},
                    Injection{"aclrtSetCurrentContext", 107002, "wrong context"},
                    Injection{"aclrtMemcpyAsync", 107003, "wrong context"},
                    Injection{"aclnnLayerNorm", 207001, "out of memory"},
                    Injection{"aclnnRelu", 361001, "CANN failed"},
                    Injection{cann_double::kGatherCall, 107000, "our gather kernel"},
                    Injection{kSynchronise, 507014, "timed out"},
                    Injection{kSynchronise, 507015, "faulted"},
                    Injection{kSynchronise, 507035, "faulted"},
                    Injection{kSynchronise, 507046, "timed out"},
                    Injection{kSynchronise, 507010, "heartbeat"},
                    Injection{kSynchronise, 507053, "memory has a fault"},
                    Injection{"aclnnSoftmax", 507899, "driver"}),
    NameOf);

TEST_F(AscendFaultTest, ACardWhoseMemoryCannotBeRepairedIsStillResetAndTried) {
  StartWith(TinyWeights());
  Inject({kSynchronise, 507053});
  Inject({"aclrtGetMemUceInfo", 207000});
  RunModel(*loaded_, TinyBatch(1));
  AwaitRecovery();
  EXPECT_FALSE(cann_double::FaultsPending());
}

TEST_F(AscendFaultTest, NoCardIsNamed) {
  cann_double::SetCards(0);
  EXPECT_THAT(CreateBackend(), FailsWith(StatusCode::kFailedPrecondition, "no Ascend card"));
}

TEST_F(AscendFaultTest, AnOperatorThatIsWrongIsFoundAtTheStartAndByInspection) {
  for (const std::string name :
       {"Add", "Addmm", "BatchMatMul", "EmbeddingBag", "LayerNorm", "Permute", "Relu", "Softmax"}) {
    cann_double::ClearFaults();
    Inject({"aclnn" + name + "GetWorkspaceSize", cann_double::kWrongAnswer, 0, -1});
    EXPECT_THAT(CreateBackend(), FailsWith(StatusCode::kFailedPrecondition, name + " differs"));
    ASSERT_OK_AND_ASSIGN(const Inspection inspection, Inspect());
    for (const OperatorCheck& check : inspection.cards.at(0)) {
      EXPECT_EQ(check.status.ok(), !(check.name + ",").starts_with("aclnn" + name + ","));
    }
  }
}

TEST_F(AscendFaultTest, InspectionGoesOnPastAnErrorOnTheHost) {
  for (const auto& [code, kind] : {std::pair(561103, StatusCode::kFailedPrecondition),
                                   std::pair(161999, StatusCode::kInternal)}) {
    Inject({"aclnnEmbeddingBagGetWorkspaceSize", code});
    ASSERT_OK_AND_ASSIGN(const Inspection inspection, Inspect());
    const std::vector<OperatorCheck>& checks = inspection.cards.at(0);
    ASSERT_EQ(checks.size(), 13);
    EXPECT_THAT(checks[0].status, FailsWith(kind, "sparsecore selftest"));
    for (size_t index = 1; index < checks.size(); ++index) EXPECT_OK(checks[index].status);
  }
}

TEST_F(AscendFaultTest, ACardThatSaturatesIsRefused) {
  cann_double::SetSaturating(true);
  EXPECT_THAT(CreateBackend(), FailsWith(StatusCode::kFailedPrecondition, "hides an overflow"));
}

TEST_F(AscendFaultTest, AFailureAtAnyStepOfOpeningACardLeaksNothing) {
  options_.back_off.first = options_.back_off.longest = absl::Hours(1);
  options_.most_events = 16;
  for (const char* call : {"aclrtCreateContext", "aclrtCreateStream", "aclrtMallocHost",
                           "aclrtMalloc", "aclrtMemcpyAsync"}) {
    for (int skip = 0;; ++skip) {
      cann_double::ClearFaults();
      Inject({call, skip % 2 == 0 ? 207001 : 507899, skip});
      // A card that fails while it checks our kernel is opened again without it.
      const bool started = [&] {
        const auto backend = CreateBackend(options_);
        return backend.ok() && (*backend)->devices()->states()[0].gather == "our kernel";
      }();
      ASSERT_EQ(started, cann_double::FaultsPending()) << call << " " << skip;
      ASSERT_EQ(cann_double::TakeCensus(), cann_double::Census());
      if (started) break;
    }
  }
}

TEST_F(AscendFaultTest, TheOtherCardsCarryOnAndADeadOneIsTriedUntilItWorks) {
  cann_double::SetCards(2);
  StartWith(TinyWeights());
  Inject({.call = kSynchronise, .code = 507010, .times = -1, .card = 1});
  const TripletTensor batch = TinyBatch(2);
  for (int call = 0; call < 2; ++call) RunModel(*loaded_, batch);
  for (uint64_t retries = 0; retries < 3; ++retries) {
    const DeviceState state = NextNews();
    EXPECT_EQ(state.id, 1);
    EXPECT_EQ(state.retries, retries);
    EXPECT_EQ(state.faults, 1);
    ExpectTheCardsScore(batch);
  }
  cann_double::ClearFaults();
  EXPECT_EQ(AwaitRecovery().events, 0);
  for (int call = 0; call < 2; ++call) ExpectTheCardsScore(batch);
  EXPECT_EQ(devices().states()[1].events, 2);
}

TEST_F(AscendFaultTest, ItStartsWithOneGoodCardOfTwo) {
  cann_double::SetCards(2);
  Inject({.call = kSynchronise, .code = 507053, .times = -1, .card = 0});
  StartWith(TinyWeights());
  EXPECT_THAT(NextNews().health, FailsWith(StatusCode::kUnavailable, "507053"));
  ExpectTheCardsScore(TinyBatch(2));
}

TEST_F(AscendFaultTest, ACallThatNeverReturnsLosesNoBatch) {
  options_.patience = absl::Milliseconds(20);
  StartWith(TinyWeights());
  Inject({"aclnnAddmm", cann_double::kHang});
  const TripletTensor batch = TinyBatch(3);
  EXPECT_EQ(RunModel(*loaded_, batch), OnCpu(batch));
  EXPECT_THAT(NextNews().health, FailsWith(StatusCode::kUnavailable, "finished nothing"));
  // Nor does a swap wait for it.
  ASSERT_OK_AND_ASSIGN(loaded_, backend_->Load(model_));
  cann_double::ClearFaults();
  EXPECT_GT(AwaitRecovery().model_bytes, 0);
}

// On a bare Card, since a limit this short may also pass when nothing hangs.
TEST_F(AscendFaultTest, NoCallerWaitsForEverOnAStuckKeeper) {
  options_.load_timeout = absl::Milliseconds(10);
  const auto model = std::make_shared<const CardModel>(CardModel{DenseModel::From(TinyWeights())});
  Inject({"aclrtSetDevice", cann_double::kHang});
  Card card(*cann::Library::Get().value(), 0, options_, [](const DeviceState&) {});
  const auto recover = [&] {
    EXPECT_THAT(card.state().health, FailsWith(StatusCode::kUnavailable, "stuck inside CANN"));
    cann_double::ClearFaults();
    ASSERT_TRUE(Eventually([&] { return card.in_service(); }));
  };
  EXPECT_THAT(card.AwaitStart(), FailsWith(StatusCode::kUnavailable, "stuck inside CANN"));
  EXPECT_OK(card.Add(model));
  recover();

  Inject({.call = "aclrtFree", .code = cann_double::kHang, .times = -1});
  card.Remove(model);
  recover();

  Inject({.call = "aclrtMalloc", .code = cann_double::kHang, .times = -1});
  EXPECT_THAT(card.Add(model), FailsWith(StatusCode::kUnavailable, "stuck inside CANN"));
  card.Remove(model);
  recover();
  EXPECT_EQ(card.state().model_bytes, 0);
}

using AscendDeathTest = OnTheDouble;

TEST_F(AscendDeathTest, ACardThatCannotBeClosedEndsTheProcess) {
  options_.load_timeout = options_.patience = absl::Milliseconds(10);
  const auto start = [&] {
    Inject({"aclrtSetDevice", cann_double::kHang});
    const Card card(*cann::Library::Get().value(), 0, options_, [](const DeviceState&) {});
    cann_double::AwaitHung(1);
  };
  EXPECT_EXIT(start(), testing::ExitedWithCode(1), "card 0 is stuck inside CANN");
}

using AscendSwapTest = OnTheDouble;

TEST_F(AscendSwapTest, SwapsUnderLoadLeakNothing) {
  StartWith(TinyWeights());
  const cann_double::Census before = cann_double::TakeCensus();
  const size_t bytes = devices().states()[0].model_bytes;
  std::atomic<bool> done = false;
  std::thread caller([&, batch = TinyBatch(3)] {
    while (!done) ExpectTheCardsScore(batch);
  });
  for (int swap = 0; swap < 8; ++swap) {
    const std::shared_ptr<const Model> model = ModelOf(TinyWeights());
    const std::unique_ptr<const LoadedModel> next = backend_->Load(model).value();
    const TripletTensor batch = TinyBatch(2);
    EXPECT_THAT(RunModel(*next, batch),
                testing::Pointwise(AgreesInFp16(), RunModel(*cpu_->Load(model).value(), batch)));
    EXPECT_GT(devices().states()[0].model_bytes, bytes);
  }
  done = true;
  caller.join();
  EXPECT_EQ(cann_double::TakeCensus(), before);
  EXPECT_EQ(devices().states()[0].model_bytes, bytes);
}

TEST_F(AscendSwapTest, RunningOutOfMemoryAtAnyPointRefusesItAndKeepsTheOldModel) {
  StartWith(TinyWeights());
  const cann_double::Census before = cann_double::TakeCensus();
  int refusals = 0;
  for (;; ++refusals) {
    ASSERT_LT(refusals, 10'000);
    Inject({"aclrtMalloc", 207001, refusals});
    const absl::Status status = backend_->Load(model_).status();
    if (status.ok()) break;
    ASSERT_THAT(status, FailsWith(StatusCode::kResourceExhausted, "card 0: the card is out of"));
    ASSERT_EQ(cann_double::TakeCensus(), before);
  }
  EXPECT_GT(refusals, 20);
  EXPECT_EQ(devices().states()[0].faults, 0);
  ExpectTheCardsScore(TinyBatch(3));
}

TEST_F(AscendSwapTest, WhatOneCardHasNoRoomForIsTakenOffTheOthers) {
  cann_double::SetCards(2);
  StartWith(TinyWeights());
  const cann_double::Census before = cann_double::TakeCensus();
  cann_double::SetMemoryLimit(before.device_bytes + devices().states()[0].model_bytes * 3 / 2);
  EXPECT_THAT(backend_->Load(model_), FailsWith(StatusCode::kResourceExhausted, "card 1"));
  EXPECT_EQ(cann_double::TakeCensus(), before);
}

TEST_F(AscendSwapTest, AModelThatIsWrongInAnyOneShapeIsRefused) {
  // Four counts of events, by the loader and by each of two workers.
  constexpr int kShapes = 3 * 4 * kTokenCounts.size();
  constexpr int kNormsInAPass = 4;
  StartWith(TinyWeights());
  for (int shape = 0; shape < kShapes; ++shape) {
    Inject({"aclnnAddLayerNormGetWorkspaceSize", cann_double::kWrongAnswer, shape * kNormsInAPass,
            kNormsInAPass});
    EXPECT_THAT(backend_->Load(model_),
                FailsWith(StatusCode::kFailedPrecondition, "where the CPU gives"));
  }
  ExpectTheCardsScore(TinyBatch(3));
}

TEST_F(AscendSwapTest, AModelBeyondFp16IsRefused) {
  Start();
  Weights weights = TinyWeights();
  weights.matrices[0].values[0] = 1e6;
  EXPECT_THAT(backend_->Load(ModelOf(weights)),
              FailsWith(StatusCode::kFailedPrecondition, "--backend cpu"));
}

TEST_F(AscendSwapTest, AModelWhoseCheckFaultsIsRefusedAndTheCardComesBackWithTheOldOne) {
  StartWith(TinyWeights());
  const size_t bytes = devices().states()[0].model_bytes;
  Inject({.call = kSynchronise, .code = 507015, .skip = 2});
  EXPECT_THAT(backend_->Load(ModelOf(TinyWeights())),
              FailsWith(StatusCode::kUnavailable, "507015"));
  EXPECT_THAT(NextNews().health, FailsWith(StatusCode::kUnavailable, "507015"));
  EXPECT_EQ(AwaitRecovery().model_bytes, bytes);
  ExpectTheCardsScore(TinyBatch(3));
}

TEST_F(AscendSwapTest, ABatchThatFailsDuringItIsAnnouncedAtOnceAndTheCheckStillDecides) {
  StartWith(TinyWeights());
  Inject({"aclrtMalloc", cann_double::kHang});
  auto swap = std::async(std::launch::async, [&] { return backend_->Load(model_).status(); });
  cann_double::AwaitHung(1);
  Inject({"aclnnRelu", 361001});
  const TripletTensor batch = TinyBatch(3);
  EXPECT_EQ(RunModel(*loaded_, batch), OnCpu(batch));
  EXPECT_THAT(NextNews().health, FailsWith(StatusCode::kUnavailable, "361001"));

  Inject({"aclrtMalloc", 207001});
  cann_double::EndHangs();
  EXPECT_THAT(swap.get(), FailsWith(StatusCode::kResourceExhausted, "out of memory"));
  EXPECT_OK(NextNews().health);
  ExpectTheCardsScore(batch);
}

TEST_F(AscendSwapTest, ItGoesAheadIfTheCardIsOutOfServiceAndIsCheckedBeforeTheCardServesAgain) {
  StartWith(TinyWeights());
  Inject({kSynchronise, 507015});
  Inject({"aclrtSetDevice", cann_double::kHang});
  const TripletTensor batch = TinyBatch(3);
  RunModel(*loaded_, batch);
  EXPECT_THAT(NextNews().health, FailsWith(StatusCode::kUnavailable, "507015"));
  cann_double::AwaitHung(1);
  model_ = ModelOf(TinyWeights());
  ASSERT_OK_AND_ASSIGN(loaded_, backend_->Load(model_));
  EXPECT_EQ(RunModel(*loaded_, batch), OnCpu(batch));

  // The operators' own checks are past by then, so only the model's can find this.
  Inject({"aclnnLayerNormGetWorkspaceSize", cann_double::kWrongAnswer, /*skip=*/2});
  cann_double::EndHangs();
  EXPECT_THAT(NextNews().health, FailsWith(StatusCode::kFailedPrecondition, "where the CPU gives"));
  EXPECT_OK(NextNews().health);
  ExpectTheCardsScore(batch);
}

}  // namespace
}  // namespace sparsecore::ascend
