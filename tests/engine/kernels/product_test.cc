#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "engine/kernels/kernels.h"
#include "tests/engine/kernels/test_panel.h"
#include "tests/support/simd_targets.h"

namespace sparsecore {
namespace {

class ProductTest : public OnEverySimdTarget {
 protected:
  static constexpr size_t kOutputs = 24;
  static constexpr size_t kInputs = 19;
  Random random_{1};
};
INSTANTIATE_FOR_SIMD_TARGETS(ProductTest);

TEST_P(ProductTest, MatchesTheReferenceWithEveryEpilogue) {
  for (const size_t columns : ColumnCounts()) {
    for (const double density : {0.0, 0.15, 1.0}) {
      for (const Epilogue epilogue : {Epilogue::kStore, Epilogue::kRelu, Epilogue::kResidual}) {
        const BlockMatrix matrix = RandomMatrix(kOutputs, kInputs, density, random_);
        TestPanel in(kInputs, columns, random_);
        TestPanel got(2 * kBlockHeight, columns, random_);
        TestPanel want = got;
        FastKernels().sparse_product(matrix.View(1, 2), in.view(), epilogue, got.view());
        ReferenceKernels().sparse_product(matrix.View(1, 2), in.view(), epilogue, want.view());
        ASSERT_TRUE(AllClose(got, want, 2e-6F)) << columns << " columns at density " << density;
      }
    }
  }
}

TEST_P(ProductTest, AMatrixTooLargeForTheCacheMatchesTheReference) {
  const BlockMatrix matrix = RandomMatrix(256, 512, 0.3, random_);
  ASSERT_GT(matrix.blocks(), 4096);
  for (const size_t columns : {1, 32, 49}) {
    TestPanel in(matrix.inputs, columns, random_);
    TestPanel got(matrix.outputs(), columns);
    TestPanel want = got;
    const ConstBands all = matrix.View(0, matrix.bands());
    FastKernels().sparse_product(all, in.view(), Epilogue::kStore, got.view());
    ReferenceKernels().sparse_product(all, in.view(), Epilogue::kStore, want.view());
    ASSERT_TRUE(AllClose(got, want, 1e-5F)) << columns;
  }
}

class Int8ProductTest : public ProductTest {
 protected:
  void SetUp() override {
    ProductTest::SetUp();
    if (FastKernels().int8_product == nullptr) GTEST_SKIP() << "this target multiplies in floats";
  }

  void Multiply(const Kernels& kernels, const BlockMatrix& matrix, TestPanel& in, Epilogue epilogue,
                TestPanel& out) {
    Floats scratch(matrix.inputs * kMaxLanes);
    kernels.int8_product(Int8Matrix::From(matrix).View(1, 2), in.view(), epilogue, scratch.data(),
                         out.view());
  }

  const BlockMatrix matrix_ = RandomMatrix(kOutputs, 200, 0.3, random_);
};
INSTANTIATE_FOR_SIMD_TARGETS(Int8ProductTest);

TEST_P(Int8ProductTest, GivesTheReferencesBits) {
  for (const size_t columns : ColumnCounts()) {
    for (const double density : {0.0, 0.15, 1.0}) {
      for (const Epilogue epilogue : {Epilogue::kStore, Epilogue::kRelu, Epilogue::kResidual}) {
        const BlockMatrix matrix = RandomMatrix(kOutputs, 22, density, random_);
        TestPanel in(matrix.inputs, columns, random_);
        TestPanel got(2 * kBlockHeight, columns, random_);
        TestPanel want = got;
        Multiply(FastKernels(), matrix, in, epilogue, got);
        Multiply(ReferenceKernels(), matrix, in, epilogue, want);
        ASSERT_EQ(got.values(), want.values()) << columns << " columns at density " << density;
      }
    }
  }
}

TEST_P(Int8ProductTest, IsCloseToFloatsAlsoWhereEveryByteIsAtItsLimit) {
  BlockMatrix extreme = matrix_;
  std::ranges::fill(extreme.values, -1.0F);
  for (const BlockMatrix& matrix : {matrix_, extreme}) {
    TestPanel in(matrix.inputs, 3, random_);
    for (size_t row = 0; row < matrix.inputs; ++row) {
      in.view()[row][1] = row == 0 ? 0 : 1;
      in.view()[row][2] = 0.25F;
    }
    TestPanel got(2 * kBlockHeight, 3);
    TestPanel want = got;
    Multiply(FastKernels(), matrix, in, Epilogue::kStore, got);
    FastKernels().sparse_product(matrix.View(1, 2), in.view(), Epilogue::kStore, want.view());
    EXPECT_TRUE(AllClose(got, want, 0.1F));
  }
}

TEST_P(Int8ProductTest, AnOverflowStaysOneAndTouchesNoOtherColumn) {
  for (const float bad : {kNan, std::numeric_limits<float>::infinity()}) {
    TestPanel in(matrix_.inputs, 20, random_);
    in.view()[7][3] = bad;
    TestPanel got(2 * kBlockHeight, 20);
    Multiply(FastKernels(), matrix_, in, Epilogue::kRelu, got);
    for (size_t i = 0; const float value : got.values()) {
      EXPECT_EQ(std::isnan(value), i++ % 20 == 3);
    }
  }
}

TEST_P(ProductTest, TheDenseKernelGivesTheSparseKernelsBits) {
  for (const size_t columns : ColumnCounts()) {
    const BlockMatrix sparse = RandomMatrix(kOutputs, kInputs, 0.5, random_);
    const BlockMatrix filled = sparse.Select(std::vector<bool>(sparse.capacity(), true));
    TestPanel in(kInputs, columns, random_);
    TestPanel got(2 * kBlockHeight, columns);
    TestPanel want = got;
    FastKernels().dense_product(filled.View(1, 2), in.view(), Epilogue::kStore, got.view());
    FastKernels().sparse_product(sparse.View(1, 2), in.view(), Epilogue::kStore, want.view());
    ASSERT_EQ(got.values(), want.values()) << columns;
  }
}

TEST_P(ProductTest, NeverReadsTheInputOfAPrunedBlock) {
  BlockMatrix matrix = RandomMatrix(kOutputs, kInputs, 1, random_);
  std::vector<bool> mask = matrix.Mask();
  for (size_t band = 0; band < matrix.bands(); ++band) mask[band * kInputs + 7] = false;
  matrix = matrix.Select(mask);
  TestPanel in(kInputs, 21, random_);
  TestPanel clean(kOutputs, 21);
  FastKernels().sparse_product(matrix.View(0, 3), in.view(), Epilogue::kStore, clean.view());

  std::fill_n(in.view()[7], 21, kNan);
  TestPanel poisoned(kOutputs, 21);
  FastKernels().sparse_product(matrix.View(0, 3), in.view(), Epilogue::kStore, poisoned.view());
  EXPECT_EQ(poisoned.values(), clean.values());
}

TEST_P(ProductTest, TheInputsGradientMatchesTheReference) {
  for (const size_t columns : ColumnCounts()) {
    const BlockMatrix matrix = RandomMatrix(kOutputs, kInputs, 0.4, random_);
    TestPanel d_out(2 * kBlockHeight, columns, random_);
    TestPanel got(kInputs, columns, random_);
    TestPanel want = got;
    FastKernels().product_backward_input(matrix.View(1, 2), d_out.view(), got.view());
    ReferenceKernels().product_backward_input(matrix.View(1, 2), d_out.view(), want.view());
    ASSERT_TRUE(AllClose(got, want, 2e-6F)) << columns;
  }
}

TEST_P(ProductTest, TheWeightsGradientMatchesTheReference) {
  for (const size_t columns : ColumnCounts()) {
    for (const double density : {0.04, 0.6, 1.0}) {
      BlockMatrix got = RandomMatrix(kOutputs, kInputs, density, random_);
      BlockMatrix want = got;
      TestPanel in(kInputs, columns, random_);
      TestPanel d_out(2 * kBlockHeight, columns, random_);
      FastKernels().product_backward_weights(in.view(), d_out.view(), got.MutableView(1, 2));
      ReferenceKernels().product_backward_weights(in.view(), d_out.view(), want.MutableView(1, 2));
      ASSERT_TRUE(AllClose(got.values, want.values, 2e-5F)) << columns;
      ASSERT_TRUE(AllClose(got.bias, want.bias, 2e-5F)) << columns;
    }
  }
}

}  // namespace
}  // namespace sparsecore
