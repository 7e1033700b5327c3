#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/features/forest_inputs.h"
#include "engine/model/model_codec.h"
#include "gmock/gmock.h"
#include "tests/support/plant_data.h"
#include "tests/support/status_matchers.h"
#include "trainer/data/example_reader.h"
#include "trainer/data/selection.h"
#include "trainer/forest/forest_fitting.h"
#include "trainer/incremental/learn.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

// Simulated flows. An attack is a narrow band of sizes crossed with a short duration, or else is
// drawn at random.
std::vector<Example> Flows(size_t count, uint64_t seed, bool is_learnable = true) {
  Random random(seed);
  std::vector<Example> flows(count);
  for (Example& flow : flows) {
    const double bytes = random.Uniform(0, 1000);
    const double seconds = random.Uniform(-5, 5);
    flow.record.Add("bytes", absl::StrCat(bytes));
    flow.record.Add("seconds", absl::StrCat(seconds));
    flow.record.Add("hops", absl::StrCat(random.Below(30)));
    const bool is_in_band = static_cast<int>(bytes / 70) % 3 == 0;
    if (is_learnable ? is_in_band == (seconds < 1) : random.Chance(0.5)) flow.attack = "tunnel";
  }
  return flows;
}

FittedForests Fit(const std::vector<Example>& examples, int threads = 1) {
  ThreadPool pool(threads);
  return FitForests({}, SelectAll(examples), nullptr, 1, pool, [] { return true; }).value();
}

template <typename ForestOf>
double Accuracy(const std::vector<Example>& examples, const ForestOf& forest_of) {
  ExampleReader reader;
  double right = 0;
  for (const Example& example : examples) {
    const float logit = AskForest(forest_of(example), {}, reader.Read(example, {}), {}).value();
    right += (logit > 0) == example.is_attack() ? 1 : 0;
  }
  return right / static_cast<double>(examples.size());
}

TEST(ForestTest, FindsSharpCutsAndCrossesOnAnyNumberOfThreads) {
  const std::vector<Example> flows = Flows(3000, 1);
  const Forest forest = Fit(flows).whole;
  EXPECT_GE(Accuracy(Flows(1000, 2), [&](const Example&) -> const Forest& { return forest; }),
            0.96);
  EXPECT_TRUE(Fit(flows, 3).whole == forest);
}

TEST(ForestTest, AStandInHasNotLearntItsFoldByHeart) {
  const std::vector<Example> flows = Flows(1000, 1, /*is_learnable=*/false);
  const FittedForests fitted = Fit(flows);
  EXPECT_GE(Accuracy(flows, [&](const Example&) -> const Forest& { return fitted.whole; }), 0.9);
  EXPECT_NEAR(
      Accuracy(flows, [&](const Example& e) -> const Forest& { return *fitted.UnseenBy(&e); }), 0.5,
      0.06);
}

TEST(ForestTest, TextAndAFewAttacksGetNone) {
  EXPECT_TRUE(Fit(Flows(300, 1)).whole.empty());
  std::vector<Example> lines = Flows(2000, 1);
  for (Example& line : lines) {
    const std::string bytes(line.record[0].value);
    line.record.Clear();
    line.record.Add(kRawLineField, absl::StrCat("sent ", bytes, " bytes"));
  }
  EXPECT_TRUE(Fit(lines).whole.empty());
}

TEST(ForestTest, StopsWhenAsked) {
  ThreadPool pool(1);
  EXPECT_TRUE(absl::IsCancelled(
      FitForests({}, SelectAll(Flows(1000, 1)), nullptr, 1, pool, [] { return false; }).status()));
}

TEST(ForestTest, TheNetworkIsAsSharpAsItsForestAndIsStoredWithIt) {
  ASSERT_OK_AND_ASSIGN(const Trained trained,
                       TrainWithRecipe(Flows(4000, 1), {}, SmallRecipe(), {}));
  ASSERT_OK_AND_ASSIGN(Model model, DecodeModel(EncodeModel(trained.model)));
  EXPECT_TRUE(model.features == trained.model.features);
  ThreadPool pool(1);
  const std::vector<Example> later = Flows(1000, 2);
  EXPECT_GE(Evaluate(ScoreExamples(model, SelectAll(later), pool), ThresholdsOf(model, {})).f1(),
            0.95);

  model.features.forest.trees.back().splits[1].input = model.features.forest.inputs.size();
  EXPECT_THAT(DecodeModel(EncodeModel(model)).status().message(), testing::HasSubstr("its forest"));
}

TEST(ForestTest, ANewAttackInNumbersIsLearntByRowsAloneAndMovesNoOtherLogitOfTheForest) {
  ASSERT_OK_AND_ASSIGN(const Trained trained,
                       TrainWithRecipe(Flows(4000, 1), {}, SmallRecipe(), {}));
  const auto probes = [](uint64_t seed) {
    std::vector<Example> flows = Flows(300, seed);
    std::erase_if(flows, std::mem_fn(&Example::is_attack));
    Random random(seed);
    for (Example& flow : flows) {
      flow.record.Replace(2, absl::StrCat(40 + random.Below(20)));
      flow.attack = "probe";
      flow.feedback_id = 1;
    }
    return flows;
  };
  ASSERT_OK_AND_ASSIGN(const Candidate learnt, Learn(trained.model, trained.memory, probes(2), {}));
  EXPECT_TRUE(learnt.verdict.accepted()) << learnt.verdict.reason;
  EXPECT_TRUE(learnt.changed.hidden.empty() && !learnt.is_retrained);
  ASSERT_OK_AND_ASSIGN(const Model model, DecodeModel(EncodeModel(learnt.model)));
  const FeatureSpace& space = model.features;
  ExampleReader reader;
  const auto ask = [&](const TokenisedEvent& tokenised) {
    TripletTensor batch;
    batch.Reset(space.channels);
    return FeaturiseAndAskForests(space, space.forest, tokenised, {}, batch);
  };
  for (const Example& probe : probes(3)) {
    EXPECT_GT(ask(reader.Read(probe, {})).of_lessons, 2);
  }
  for (const Example& flow : Flows(300, 4)) {
    const TokenisedEvent& tokenised = reader.Read(flow, {});
    EXPECT_EQ(ask(tokenised).Joined(),
              AskForest(trained.model.features.forest, space, tokenised, {}));
  }
}

}  // namespace
}  // namespace sparsecore
