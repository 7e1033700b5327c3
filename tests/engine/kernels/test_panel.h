#ifndef SPARSECORE_TESTS_ENGINE_KERNELS_TEST_PANEL_H_
#define SPARSECORE_TESTS_ENGINE_KERNELS_TEST_PANEL_H_

#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/random_network.h"

namespace sparsecore {

inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// A panel as awkward as the contract allows: its rows are unaligned, with the least slack, and that
// is full of NaN.
class TestPanel {
 public:
  // All NaN, so a value that a kernel fails to write is noticed.
  TestPanel(size_t rows, size_t columns)
      : rows_(rows), columns_(columns), storage_(1 + rows * (columns + kMaxLanes), kNan) {}

  TestPanel(size_t rows, size_t columns, Random& random, double range = 1)
      : TestPanel(rows, columns) {
    for (size_t row = 0; row < rows; ++row) FillRandomly({view()[row], columns}, random, range);
  }

  Panel view() { return {storage_.data() + 1, rows_, columns_, columns_ + kMaxLanes}; }

  std::vector<float> values() {
    std::vector<float> all;
    for (size_t row = 0; row < rows_; ++row) {
      all.insert(all.end(), view()[row], view()[row] + columns_);
    }
    return all;
  }

 private:
  size_t rows_;
  size_t columns_;
  Floats storage_;
};

// `tolerance` is relative for values above 1. NaN is close to nothing.
inline testing::AssertionResult AllClose(std::span<const float> got, std::span<const float> want,
                                         float tolerance) {
  if (got.size() != want.size()) return testing::AssertionFailure() << "the sizes differ";
  for (size_t i = 0; i < got.size(); ++i) {
    if (std::abs(got[i] - want[i]) <= tolerance * std::fmax(1.0F, std::abs(want[i]))) continue;
    return testing::AssertionFailure() << "[" << i << "] is " << got[i] << ", not " << want[i];
  }
  return testing::AssertionSuccess();
}

inline testing::AssertionResult AllClose(TestPanel& got, TestPanel& want, float tolerance) {
  return AllClose(got.values(), want.values(), tolerance);
}

// Every length of one event, and some of a tile, on both sides of the kernels' strips and runs.
inline std::vector<size_t> ColumnCounts() {
  std::vector<size_t> counts = {33, 47, 64, 65, 129, 300};
  for (size_t count = 1; count <= kMaxTokens; ++count) counts.push_back(count);
  return counts;
}

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_ENGINE_KERNELS_TEST_PANEL_H_
