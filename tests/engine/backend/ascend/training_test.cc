#include <atomic>
#include <string>
#include <thread>

#include "engine/backend/made_up.h"
#include "tests/engine/backend/ascend/on_the_double.h"
#include "tests/support/plant_data.h"
#include "trainer/data/selection.h"
#include "trainer/incremental/fine_tune.h"
#include "trainer/step/training_step.h"
#include "trainer/train.h"

namespace sparsecore::ascend {
namespace {

using testing::HasSubstr;

TEST(LossScaleTest, StartsAt128HalvesOnOverflowAndDoublesAfterAQuietWhile) {
  LossScale scale;
  const auto after = [&](int steps) {
    for (int step = 0; step < steps; ++step) scale.NoteStep();
    return scale.value();
  };
  EXPECT_EQ(after(99), 128);
  EXPECT_TRUE(scale.NoteOverflow());
  EXPECT_EQ(after(99), 64);
  EXPECT_EQ(after(1), 128);
  EXPECT_EQ(after(10'000), 65'536);
  int halvings = 0;
  while (scale.NoteOverflow()) ++halvings;
  EXPECT_EQ(halvings, 16);
}

class AscendTrainingTest : public OnTheDouble {
 protected:
  // With so large an epsilon, an update follows its gradient's size and not only its sign.
  static constexpr LearningRates kRates = {0.01F, 0.005F, 0.1F, 0.01F};

  struct Outcome {
    Weights live;
    AdamState state;
  };

  AscendTrainingTest() {
    for (const Example& example : examples_) {
      batch_.push_back({&example, Target::ForLabel(example.is_attack())});
    }
  }

  Offload OnCard() {
    return {&devices(),
            [this](const absl::Status& why) { fallbacks_.emplace_back(why.message()); }};
  }

  // Takes `steps_`, in two stages. `before_step` gets the number of those taken.
  Outcome Steps(
      const Offload& offload, const std::function<void(int)>& before_step = [](int) {}) {
    Model model = {.features = {.channels = live_.shape.channels, .max_tokens = 16},
                   .weights = live_};
    Optimiser optimiser(FastKernels(), trained_, moments_);
    TrainingStep step({.drop_feature = 0.1}, 1, pool_, nullptr, offload);
    for (int taken = 0; taken < steps_; ++taken) {
      before_step(taken);
      step.Run(batch_, kRates, optimiser, model);
      if (taken == 2) step.CatchUp(optimiser, model);
    }
    before_step(steps_);
    step.CatchUp(optimiser, model);
    return {model.weights, optimiser.State()};
  }

  void ExpectCloseToTheCpus(const Outcome& outcome) {
    EXPECT_LT(RelativeError(outcome.live, Steps({}).live, live_), DeviceSteps::kCheckTolerance);
  }

  const std::vector<Example> examples_ = PlantExamples(41, {.attack_rate = 0.5});
  std::vector<Lesson> batch_;
  ThreadPool pool_{1};
  Weights live_ = MadeUpWeights(TinyShape(), 0.6, random_);
  Weights trained_ = live_;
  Optimiser::Moments moments_ = Optimiser::Moments::kFloat;
  int steps_ = 6;
  std::vector<std::string> fallbacks_;
};

// After one step, Adam's mean is a tenth of the gradient. Pruned weights have theirs too.
TEST_F(AscendTrainingTest, EachMatrixsGradientIsWithinTwoPerCentOfTheCpus) {
  Start();
  steps_ = 1;
  for (const Shape& shape :
       {Recipe::For(Preset::kCompact).shape, TinyShape(1), TinyShape(3), TinyShape(2, false)}) {
    live_ = MadeUpWeights(shape, 0.5, random_);
    trained_ = live_.Select(Mask::Filled(shape, true));
    const Weights expected = Steps({}).state.mean;
    const double error = RelativeError(Steps(OnCard()).state.mean, expected, ZerosLike(expected));
    EXPECT_THAT(error, testing::AllOf(testing::Gt(0), testing::Lt(0.02)))
        << shape.layers << " x " << shape.width;
  }
  EXPECT_THAT(fallbacks_, testing::IsEmpty());
}

TEST_F(AscendTrainingTest, StepsFollowTheCpusWhateverIsLiveAndWhateverIsTrained) {
  Start();
  for (int trial = 0; trial < 6; ++trial) {
    live_ = MadeUpWeights(TinyShape(), 0.6, random_);
    const Mask thawed = MadeUpWeights(TinyShape(), 0.05 + 0.15 * trial, random_).LiveMask();
    trained_ = live_.Select(thawed);
    if (trial % 2 == 0) trained_.readout.clear();
    moments_ = trial % 3 == 0 ? Optimiser::Moments::kPacked : Optimiser::Moments::kFloat;
    const Outcome outcome = Steps(OnCard());
    ExpectCloseToTheCpus(outcome);

    Mask frozen = thawed;
    frozen.rows.flip();
    for (std::vector<bool>& blocks : frozen.blocks) blocks.flip();
    const Weights after = outcome.live.Select(frozen);
    const Weights before = live_.Select(frozen);
    EXPECT_EQ(after.embedding, before.embedding);
    for (size_t i = 0; i < after.matrices.size(); ++i) {
      EXPECT_EQ(after.matrices[i].values, before.matrices[i].values);
    }
    EXPECT_EQ(after.readout == before.readout, trained_.readout.empty());
  }
  EXPECT_THAT(fallbacks_, testing::IsEmpty());
}

TEST_F(AscendTrainingTest, AnOverflowLowersTheScaleAndLosesNoStep) {
  Start();
  ExpectCloseToTheCpus(Steps(OnCard(), [](int taken) {
    if (taken == 1) Inject({"aclnnSoftmaxBackwardGetWorkspaceSize", cann_double::kOverflow, 0, 5});
  }));
  EXPECT_FALSE(cann_double::FaultsPending());

  // Times 128, these gradients are beyond fp16.
  steps_ = 1;
  for (Lesson& lesson : batch_) lesson.target.weight = 10'000;
  const Weights expected = Steps({}).state.mean;
  ASSERT_GT(10 * std::ranges::max(expected.readout) * LossScale::kFirst, 65'504);
  EXPECT_LT(RelativeError(Steps(OnCard()).state.mean, expected, ZerosLike(expected)), 0.02);
  EXPECT_THAT(fallbacks_, testing::IsEmpty());
}

struct TrainingFault {
  const char* call;
  int code;
  const char* words;
  bool resets = false;  // Otherwise the card goes on scoring.
};

class FaultWhileTrainingTest : public AscendTrainingTest,
                               public testing::WithParamInterface<TrainingFault> {};

TEST_P(FaultWhileTrainingTest, TheCpuTakesTheLostStepsAgainAndTheRest) {
  StartWith(TinyWeights());
  const cann_double::Census before = cann_double::TakeCensus();
  const auto fault_after = [](int steps) {
    return [steps](int taken) {
      const int times = GetParam().code == cann_double::kOverflow ? 16 : 1;
      if (taken == steps) Inject({GetParam().call, GetParam().code, 0, times});
    };
  };
  // Nothing had been fetched from the card, so nothing of it is left.
  EXPECT_EQ(Steps(OnCard(), fault_after(2)).live, Steps({}).live);
  if (GetParam().resets) AwaitRecovery();
  ExpectCloseToTheCpus(Steps(OnCard(), fault_after(4)));
  if (GetParam().resets) AwaitRecovery();

  EXPECT_THAT(fallbacks_,
              testing::ElementsAre(HasSubstr(GetParam().words), HasSubstr(GetParam().words)));
  EXPECT_EQ(devices().states()[0].faults, GetParam().resets ? 2 : 0);
  EXPECT_EQ(cann_double::TakeCensus(), before);
  ExpectTheCardsScore(TinyBatch(3));
}

INSTANTIATE_TEST_SUITE_P(
    Ascend, FaultWhileTrainingTest,
    testing::Values(TrainingFault{"aclnnSoftmaxBackwardGetWorkspaceSize", cann_double::kOverflow,
                                  "at any loss scale"},
                    TrainingFault{"aclnnCastGetWorkspaceSize", 161001, "bug in SparseCore"},
                    TrainingFault{"aclnnInplaceIndexCopyGetWorkspaceSize", 161002,
                                  "bug in SparseCore"},
                    TrainingFault{"aclrtMemcpyAsync", 107003, "wrong context"},
                    TrainingFault{"aclnnLayerNormBackward", 207001, "out of memory"},
                    TrainingFault{"aclnnApplyAdamWV2GetWorkspaceSize", 561003, "kernel is missing"},
                    TrainingFault{"aclnnReduceSum", 361001, "CANN failed", true},
                    TrainingFault{kSynchronise, 507010, "heartbeat", true},
                    TrainingFault{kSynchronise, 507014, "timed out", true},
                    TrainingFault{kSynchronise, 507015, "faulted", true},
                    TrainingFault{kSynchronise, 507035, "faulted", true},
                    TrainingFault{kSynchronise, 507046, "timed out", true},
                    TrainingFault{kSynchronise, 507053, "memory has a fault", true},
                    TrainingFault{"aclnnApplyAdamWV2", 507899, "driver", true}),
    [](const auto& each) { return std::to_string(each.index); });

TEST_F(AscendTrainingTest, AShortageOfMemoryAtAnyPointFinishesOnTheCpu) {
  Start();
  const cann_double::Census before = cann_double::TakeCensus();
  steps_ = 2;
  const Weights on_cpu = Steps({}).live;
  int shortages = 0;
  for (int skip = 0;; skip += 17, ++shortages) {
    Inject({"aclrtMalloc", 207001, skip});
    const Weights given = Steps(OnCard()).live;
    ASSERT_EQ(cann_double::TakeCensus(), before);
    if (cann_double::FaultsPending()) break;
    ASSERT_EQ(given, on_cpu);
  }
  EXPECT_GT(shortages, 5);
  EXPECT_THAT(fallbacks_, testing::AllOf(testing::SizeIs(shortages),
                                         testing::Each(HasSubstr("out of memory"))));
}

TEST_F(AscendTrainingTest, AResetForScoringsSakeOrAFailedFetchFinishesOnTheCpu) {
  StartWith(TinyWeights());
  ExpectCloseToTheCpus(Steps(OnCard(), [&](int taken) {
    if (taken != 4) return;
    Inject({kSynchronise, 507015});
    RunModel(*loaded_, TinyBatch(1));
    AwaitRecovery();
  }));
  ExpectCloseToTheCpus(Steps(OnCard(), [&](int taken) {
    if (taken == steps_) Inject({kSynchronise, 507015, /*skip=*/7});
  }));
  EXPECT_THAT(fallbacks_, testing::ElementsAre(HasSubstr("reset meanwhile"), HasSubstr("507015")));
}

TEST_F(AscendTrainingTest, AnOperatorThatIsWrongIsFoundBeforeItTrainsAnything) {
  Start();
  steps_ = 1;
  const Weights on_cpu = Steps({}).live;
  for (const std::string name :
       {"Addcmul", "ApplyAdamWV2", "Cast", "Embedding", "InplaceAdd", "InplaceIndexCopy",
        "LayerNormBackward", "ReduceSum", "SoftmaxBackward", "ThresholdBackward"}) {
    cann_double::ClearFaults();
    Inject({"aclnn" + name + "GetWorkspaceSize", cann_double::kWrongAnswer, 0, -1});
    EXPECT_EQ(Steps(OnCard()).live, on_cpu) << name;
  }
}

TEST_F(AscendTrainingTest, ItRestsOnlyWhileTheCardAlsoScores) {
  absl::Duration rested;
  options_.sleep = [&](absl::Duration pause) { rested += pause; };
  StartWith(TinyWeights());
  Steps(OnCard());
  EXPECT_EQ(rested, absl::ZeroDuration());
  Steps(OnCard(), [&](int /*taken*/) { ExpectTheCardsScore(TinyBatch(1)); });
  EXPECT_GT(rested, absl::ZeroDuration());
}

TEST_F(AscendTrainingTest, ScoringAndSwapsGoOnInOtherThreads) {
  options_.training_share = 1;
  options_.most_events = 16;
  StartWith(TinyWeights());
  std::atomic<bool> done = false;
  std::thread other([&, batch = TinyBatch(3)] {
    do {
      ExpectTheCardsScore(batch);
      EXPECT_OK(backend_->Load(model_));
    } while (!done);
  });
  steps_ = 2;
  const Outcome outcome = Steps(OnCard());
  done = true;
  other.join();
  ExpectCloseToTheCpus(outcome);
  EXPECT_THAT(fallbacks_, testing::IsEmpty());
}

TEST_F(AscendTrainingTest, AWholeTrainingMatchesTheCpusAndARoundChangesOnlyItsChannels) {
  Start();
  const std::vector<Example> known =
      PlantExamples(4000, {.attack_rate = 0.2, .attacks = {"brute_force", "modbus_scan"}});
  ASSERT_OK_AND_ASSIGN(const Trained on_cpu,
                       TrainWithRecipe(known, {}, SmallRecipe(), {.threads = 1, .steps = 160}));
  ASSERT_OK_AND_ASSIGN(
      const Trained on_card,
      TrainWithRecipe(known, {}, SmallRecipe(), {.threads = 1, .steps = 160, .offload = OnCard()}));
  EXPECT_GE(devices().states()[0].training_steps, on_card.steps);
  EXPECT_NEAR(on_card.validation.f1(), on_cpu.validation.f1(), 0.006);
  const Weights& before = on_card.model.weights;
  EXPECT_EQ(MeasureSparsity(before).overall, MeasureSparsity(on_cpu.model.weights).overall);

  const std::vector<Example> feedback =
      PlantExamples(20, {.attack_rate = 1, .attacks = {"ransomware"}});
  ASSERT_OK_AND_ASSIGN(
      const FineTuned tuned,
      FineTune(on_card.model, SelectAll(feedback),
               MeasureReplay(on_card.model, SelectAll(on_card.memory.replay), 1, pool_),
               {.offload = OnCard()}, pool_));
  Weights restored = tuned.model.weights.Select(before.LiveMask());
  EXPECT_NE(restored, before);
  for (const auto* rows : {&tuned.changed.tuned_rows, &tuned.changed.pruned_rows}) {
    for (const uint32_t channel : *rows) {
      const uint32_t slot = before.embedding.slots[channel];
      std::ranges::copy(before.embedding.row(slot), restored.embedding.row(slot).begin());
    }
  }
  const std::vector<MatrixSpec> specs = before.shape.Matrices();
  for (const auto& [layer, channels] : tuned.changed.hidden) {
    const size_t index = std::ranges::find(specs, layer, &MatrixSpec::name) - specs.begin();
    const BlockMatrix& old = before.matrices[index];
    for (const uint32_t channel : channels) {
      restored.matrices[index].bias[channel] = old.bias[channel];
      const size_t band = channel / kBlockHeight;
      for (size_t i = old.starts[band] * kBlockHeight; i < old.starts[band + 1] * kBlockHeight;
           ++i) {
        restored.matrices[index].values[i] = old.values[i];
      }
    }
  }
  EXPECT_EQ(restored, before);
  EXPECT_THAT(fallbacks_, testing::IsEmpty());
}

}  // namespace

}  // namespace sparsecore::ascend
