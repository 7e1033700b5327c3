#include <array>

#include "engine/kernels/kernels.h"
#include "tests/engine/kernels/test_panel.h"
#include "tests/support/simd_targets.h"

namespace sparsecore {
namespace {

class VectorKernelTest : public OnEverySimdTarget {
 protected:
  Random random_{2};
};
INSTANTIATE_FOR_SIMD_TARGETS(VectorKernelTest);

TEST_P(VectorKernelTest, EmbeddingMatchesTheReference) {
  for (size_t tokens = 1; tokens <= kMaxTokens; ++tokens) {
    const EmbeddingTable table = RandomTable(500, tokens % 2 == 0 ? 16 : 48, 0.4, random_);
    const Tile tile = RandomTile({tokens, 3}, table.channels(), random_);
    TestPanel got(tile.tokens(), table.width);
    TestPanel want = got;
    FastKernels().embed(tile, table, got.view());
    ReferenceKernels().embed(tile, table, want.view());
    ASSERT_TRUE(AllClose(got, want, 1e-6F)) << tokens;

    EmbeddingTable d_got = table;
    EmbeddingTable d_want = table;
    FastKernels().embed_backward(tile.triplets, want.view(), d_got);
    ReferenceKernels().embed_backward(tile.triplets, want.view(), d_want);
    ASSERT_TRUE(AllClose(d_got.values, d_want.values, 1e-6F)) << tokens;
  }
}

TEST_P(VectorKernelTest, AFeatureWhoseRowIsPrunedIsSkipped) {
  const EmbeddingTable table = RandomTable(2, 16, 1, random_).Select({true, false});
  const Tile tile{.triplets = {{0, 0, 1}, {0, 1, kNan}}, .starts = {0, 1}};
  TestPanel out(1, 16);
  FastKernels().embed(tile, table, out.view());
  EXPECT_TRUE(AllClose(out.values(), table.row(1), 0));
}

TEST_P(VectorKernelTest, TransposeAndReluMatchTheReferenceExactly) {
  for (const size_t columns : ColumnCounts()) {
    const size_t rows = 1 + random_.Below(21);
    TestPanel in(rows, columns, random_);
    TestPanel got(columns, rows);
    TestPanel want = got;
    FastKernels().transpose(in.view(), got.view());
    ReferenceKernels().transpose(in.view(), want.view());
    ASSERT_EQ(got.values(), want.values());

    in.view()[0][0] = 0;
    got = want = TestPanel(rows, columns, random_);
    FastKernels().relu_backward(in.view(), got.view());
    ReferenceKernels().relu_backward(in.view(), want.view());
    ASSERT_EQ(got.values(), want.values());
  }
}

TEST_P(VectorKernelTest, NormalisationMatchesTheReference) {
  for (const size_t columns : ColumnCounts()) {
    const size_t rows = 8 + random_.Below(20);
    TestPanel in(rows, columns, random_, 5);
    TestPanel got(rows, columns);
    TestPanel want = got;
    TestPanel got_scale(1, columns);
    TestPanel want_scale = got_scale;
    FastKernels().normalise(in.view(), got.view(), got_scale.view());
    ReferenceKernels().normalise(in.view(), want.view(), want_scale.view());
    ASSERT_TRUE(AllClose(got, want, 2e-6F)) << columns;
    ASSERT_TRUE(AllClose(got_scale, want_scale, 1e-6F)) << columns;

    TestPanel d_out(rows, columns, random_);
    TestPanel d_got(rows, columns, random_);
    TestPanel d_want = d_got;
    FastKernels().normalise_backward(want.view(), want_scale.view(), d_out.view(), d_got.view());
    ReferenceKernels().normalise_backward(want.view(), want_scale.view(), d_out.view(),
                                          d_want.view());
    ASSERT_TRUE(AllClose(d_got, d_want, 1e-6F)) << columns;
  }
}

TEST_P(VectorKernelTest, AdamMatchesTheReferenceAndStaysWithinItsArrays) {
  const AdamStep step{0.01F, 0.9F, 0.99F, 1e-7F, 0.999F};
  for (const size_t size : ColumnCounts()) {
    // Gradient, mean, variance and weights, each with one more value at either end.
    std::array<Floats, 4> got;
    for (Floats& values : got) {
      values.resize(size + 2);
      FillRandomly(values, random_);
    }
    for (float& variance : got[2]) variance = variance * variance + 0.01F;
    std::array<Floats, 4> want = got;
    FastKernels().adam(step, {&got[0][1], size}, &got[1][1], &got[2][1], &got[3][1]);
    ReferenceKernels().adam(step, {&want[0][1], size}, &want[1][1], &want[2][1], &want[3][1]);
    for (size_t i = 0; i < got.size(); ++i) ASSERT_TRUE(AllClose(got[i], want[i], 5e-7F)) << size;
  }
}

TEST_P(VectorKernelTest, PackedAdamFollowsAdamThroughManySteps) {
  const AdamStep step{0.01F, 0.9F, 0.99F, 1e-7F, 0.999F};
  constexpr size_t kSize = 37;
  Floats mean(kSize), variance(kSize), want(kSize);
  std::array<Floats, 2> moments = {mean, mean};
  std::array<Floats, 2> got = moments;
  for (int steps = 0; steps < 200; ++steps) {
    std::array<Floats, 3> gradients = {Floats(kSize)};
    FillRandomly(gradients[0], random_);
    gradients[1] = gradients[2] = gradients[0];
    FastKernels().packed_adam(step, gradients[0], moments[0].data(), got[0].data());
    ReferenceKernels().packed_adam(step, gradients[1], moments[1].data(), got[1].data());
    ReferenceKernels().adam(step, gradients[2], mean.data(), variance.data(), want.data());
    ASSERT_EQ(gradients[0], Floats(kSize));
  }
  EXPECT_TRUE(AllClose(got[0], got[1], 1e-3F));
  EXPECT_TRUE(AllClose(got[0], want, 5e-3F));
}

}  // namespace
}  // namespace sparsecore
