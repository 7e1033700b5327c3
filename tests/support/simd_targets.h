#ifndef SPARSECORE_TESTS_SUPPORT_SIMD_TARGETS_H_
#define SPARSECORE_TESTS_SUPPORT_SIMD_TARGETS_H_

#include <cstdint>
#include <string>

#include "engine/kernels/kernels.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"

namespace sparsecore {

// While a test of this fixture runs, FastKernels() are those of one instruction set.
class OnEverySimdTarget : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override {
    hwy::SetSupportedTargetsForTest(GetParam());
    ASSERT_STREQ(FastKernelsTarget(), hwy::TargetName(GetParam()));
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

inline std::string SimdTargetName(const testing::TestParamInfo<int64_t>& info) {
  return hwy::TargetName(info.param);
}

}  // namespace sparsecore

#define INSTANTIATE_FOR_SIMD_TARGETS(suite)                                                     \
  INSTANTIATE_TEST_SUITE_P(Simd, suite, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()), \
                           SimdTargetName)

#endif  // SPARSECORE_TESTS_SUPPORT_SIMD_TARGETS_H_
