#include "trainer/evaluation/evaluation.h"

#include <algorithm>
#include <vector>

#include "engine/base/random.h"
#include "gtest/gtest.h"

namespace sparsecore {
namespace {

std::vector<Outcome> SevenOutcomes() {
  return {{{0.2F}, ""},     {{0.9F}, "scan"}, {{0.8F}, ""}, {{0.7F}, "dos"},
          {{0.6F}, "scan"}, {{0.4F}, ""},     {{0.1F}, ""}};
}

TEST(EvaluationTest, MatchesFiguresWorkedByHand) {
  const Evaluation evaluation = Evaluate(SevenOutcomes(), {0.8F});
  EXPECT_DOUBLE_EQ(evaluation.precision(), 1.0 / 2);
  EXPECT_DOUBLE_EQ(evaluation.recall(), 1.0 / 3);
  EXPECT_DOUBLE_EQ(evaluation.f1(), 0.4);
  EXPECT_DOUBLE_EQ(evaluation.false_alerts_per_million(), 250'000);
  EXPECT_DOUBLE_EQ(evaluation.pr_auc, (1 + 2.0 / 3 + 3.0 / 4) / 3);
  ASSERT_EQ(evaluation.attacks.size(), 2);
  EXPECT_EQ(evaluation.attacks[0].name, "dos");
  EXPECT_EQ(evaluation.attacks[0].recall(), 0);
  EXPECT_EQ(evaluation.attacks[1].recall(), 0.5);
}

TEST(EvaluationTest, TiedScoresEarnNothingFromTheirOrder) {
  const std::vector<Outcome> tied = {{{1}, "dos"}, {{1}, ""}, {{1}, ""}, {{1}, ""}};
  EXPECT_DOUBLE_EQ(Evaluate(tied, {}).pr_auc, 0.25);
}

TEST(EvaluationTest, NothingToDivideByGivesZero) {
  const Evaluation evaluation = Evaluate({}, {});
  for (const double figure : {evaluation.precision(), evaluation.recall(), evaluation.f1(),
                              evaluation.pr_auc, evaluation.false_alerts_per_million()}) {
    EXPECT_EQ(figure, 0);
  }
}

TEST(ThresholdTest, LiesInTheWideGapAndNotInACrackBetweenTwoCrowds) {
  std::vector<Outcome> outcomes(500, {{0.999F}, "dos"});
  outcomes.insert(outcomes.end(), 500, {{0.001F}});
  EXPECT_NEAR(BestF1Threshold(outcomes), 0.5, 0.03);
  outcomes.insert(outcomes.end(), 5, {{0.9985F}});
  EXPECT_NEAR(BestF1Threshold(outcomes), 0.5, 0.03);
  outcomes.insert(outcomes.end(), 200, {{0.6F}});
  EXPECT_EQ(Evaluate(outcomes, {BestF1Threshold(outcomes)}).false_alerts, 5);
}

TEST(ThresholdTest, NoneHasABetterRecallWithinABudget) {
  Random random(7);
  for (int round = 0; round < 100; ++round) {
    std::vector<Outcome> outcomes = {{{0.5F}, "dos"}};
    for (size_t left = random.Below(30); left > 0; --left) {
      const float score = static_cast<float>(random.Below(10)) / 10;
      outcomes.push_back({{score}, random.Chance(score) ? "dos" : ""});
    }
    double frugal_recall = 0;
    for (const Outcome& outcome : outcomes) {
      const Evaluation other = Evaluate(outcomes, {outcome.score});
      if (other.false_alerts_per_million() > 2e5) continue;
      frugal_recall = std::max(frugal_recall, other.recall());
    }
    ASSERT_EQ(RecallAt(Curve(outcomes), 2e5), frugal_recall);
  }
}

}  // namespace
}  // namespace sparsecore
