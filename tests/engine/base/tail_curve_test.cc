#include "engine/base/tail_curve.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/base/random.h"
#include "gtest/gtest.h"

namespace sparsecore {
namespace {

TEST(TailCurveTest, AValueForAShareLetsNoMoreThanThatThroughWhateverTheTies) {
  Random random(3);
  for (int round = 0; round < 50; ++round) {
    const double grain = round % 2 == 0 ? 1e-4 : 1;
    std::vector<float> sample(1 + random.Below(5000));
    for (float& value : sample) {
      value = static_cast<float>(grain * std::round(-std::log(1 - random.Uniform()) / grain));
    }
    const TailCurve curve = TailCurve::Fit(sample);
    for (const double share : {1e-5, 1e-3, 0.01, 0.3}) {
      const float value = curve.ValueAt(share);
      const auto through = static_cast<double>(
          std::ranges::count_if(sample, [value](float other) { return other >= value; }));
      const double allowed = share * static_cast<double>(sample.size());
      ASSERT_LE(through, 1.06 * allowed);
      ASSERT_TRUE(grain == 1 || through >= 0.94 * allowed - 2) << through << " of " << allowed;
      ASSERT_NEAR(curve.ShareAt(value), share, 0.01 * share);
    }
  }
}

TEST(TailCurveTest, KeepsValuesApartFarBeyondItsSample) {
  const TailCurve curve = TailCurve::Fit({2, 2, 2});
  EXPECT_EQ(curve.ShareAt(2), 1);
  EXPECT_GT(curve.ShareAt(50), curve.ShareAt(51));
  EXPECT_GT(curve.ShareAt(51), 0);
}

}  // namespace
}  // namespace sparsecore
