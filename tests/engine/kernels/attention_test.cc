#include <vector>

#include "engine/kernels/kernels.h"
#include "tests/engine/kernels/test_panel.h"
#include "tests/support/simd_targets.h"

namespace sparsecore {
namespace {

// Runs attention forward and backward over three events, the middle one of `tokens` tokens.
struct AttentionRun {
  static constexpr size_t kHeads = 2;
  static constexpr size_t kWidth = kHeads * 24;

  AttentionRun(const Kernels& kernels, bool cls_only, uint32_t tokens, double range)
      : starts{0, 3, 3 + tokens, 4 + tokens + tokens % 5},
        out(kWidth, cls_only ? 3 : starts.back()),
        d_queries(out),
        d_keys(kWidth, starts.back()),
        d_values(d_keys) {
    Random random(tokens);
    const size_t all = starts.back();
    TestPanel queries(kWidth, out.view().columns, random, range);
    TestPanel keys(kWidth, all, random, range);
    TestPanel values(kWidth, all, random);
    TestPanel d_out(kWidth, out.view().columns, random);
    TestPanel weights = cls_only ? TestPanel(kHeads, all) : TestPanel(kHeads * all, kMaxTokens);
    const AttentionShape shape{kHeads, starts};
    const ConstQkv in{queries.view(), keys.view(), values.view()};
    (cls_only ? kernels.attend_cls : kernels.attend)(shape, in, weights.view(), out.view());
    (cls_only ? kernels.attend_cls_backward : kernels.attend_backward)(
        shape, in, weights.view(), d_out.view(),
        {d_queries.view(), d_keys.view(), d_values.view()});
  }

  std::vector<uint32_t> starts;
  TestPanel out, d_queries, d_keys, d_values;
};

using AttentionTest = OnEverySimdTarget;
INSTANTIATE_FOR_SIMD_TARGETS(AttentionTest);

TEST_P(AttentionTest, MatchesTheReferenceForwardAndBackwardAtEveryLength) {
  for (const bool cls_only : {false, true}) {
    for (uint32_t tokens = 1; tokens <= kMaxTokens; ++tokens) {
      SCOPED_TRACE(testing::Message() << tokens << " tokens, CLS only: " << cls_only);
      AttentionRun got(FastKernels(), cls_only, tokens, 2);
      AttentionRun want(ReferenceKernels(), cls_only, tokens, 2);
      ASSERT_TRUE(AllClose(got.out, want.out, 2e-6F));
      ASSERT_TRUE(AllClose(got.d_queries, want.d_queries, 5e-6F));
      ASSERT_TRUE(AllClose(got.d_keys, want.d_keys, 5e-6F));
      ASSERT_TRUE(AllClose(got.d_values, want.d_values, 5e-6F));
    }
  }
}

TEST_P(AttentionTest, CopesWithLogitsWhosePowersOverflowAFloat) {
  for (const bool cls_only : {false, true}) {
    AttentionRun got(FastKernels(), cls_only, 19, 16);
    AttentionRun want(ReferenceKernels(), cls_only, 19, 16);
    EXPECT_TRUE(AllClose(got.out, want.out, 1e-4F));
  }
}

}  // namespace
}  // namespace sparsecore
