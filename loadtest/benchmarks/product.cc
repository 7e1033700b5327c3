#include <cstddef>
#include <cstdint>
#include <vector>

#include "benchmark/benchmark.h"
#include "engine/base/random.h"
#include "engine/kernels/kernels.h"
#include "loadtest/benchmarks/benchmarks.h"

namespace sparsecore {
namespace {

// The figures behind KernelCosts, for a square matrix as wide as each preset's and one strip of
// tokens. `per_block` is the time for each block that the kernel visits.

BlockMatrix SquareMatrix(size_t width, int64_t percent_live) {
  Random random(1);
  const BlockMatrix empty = BlockMatrix::Empty(width, width);
  std::vector<bool> mask(empty.capacity());
  for (auto&& live : mask) live = random.Chance(static_cast<double>(percent_live) / 100);
  BlockMatrix matrix = empty.Select(mask);
  for (float& value : matrix.values) value = static_cast<float>(random.Uniform(-1, 1));
  return matrix;
}

void ReportPerBlock(benchmark::State& state, size_t blocks) {
  using benchmark::Counter;
  state.counters["per_block"] = {static_cast<double>(blocks),
                                 Counter::kIsIterationInvariantRate | Counter::kInvert};
}

void TimeProduct(benchmark::State& state, decltype(Kernels::dense_product) product) {
  const BlockMatrix matrix = SquareMatrix(state.range(0), state.range(1));
  PanelBuffer in_buffer;
  PanelBuffer out_buffer;
  const Panel in = in_buffer.Resize(matrix.inputs, kMaxTokens);
  const Panel out = out_buffer.Resize(matrix.outputs(), kMaxTokens);
  Random random(2);
  for (size_t i = 0; i < in.rows * in.stride; ++i) {
    in.data[i] = static_cast<float>(random.Uniform());
  }
  for ([[maybe_unused]] const auto iteration : state) {
    product(matrix.View(0, matrix.bands()), in, Epilogue::kStore, out);
    benchmark::ClobberMemory();
  }
  ReportPerBlock(state, matrix.blocks());
  ReportRate(state, "multiply_adds_per_second",
             state.iterations() * std::ssize(matrix.values) * int64_t{kMaxTokens});
}

void TimeConversion(benchmark::State& state) {
  const BlockMatrix matrix = SquareMatrix(state.range(0), state.range(1));
  for ([[maybe_unused]] const auto iteration : state) {
    benchmark::DoNotOptimize(matrix.Select(std::vector<bool>(matrix.capacity(), true)));
  }
  ReportPerBlock(state, matrix.capacity());
}

void TimeSparseProduct(benchmark::State& state) {
  TimeProduct(state, FastKernels().sparse_product);
}
void TimeDenseProduct(benchmark::State& state) { TimeProduct(state, FastKernels().dense_product); }

BENCHMARK(TimeSparseProduct)
    ->Name("product/sparse")
    ->ArgNames({"width", "live%"})
    ->ArgsProduct({{64, 1024}, {10, 15, 30, 50, 80, 90, 100}});
BENCHMARK(TimeDenseProduct)
    ->Name("product/dense")
    ->ArgNames({"width", "live%"})
    ->ArgsProduct({{64, 1024}, {100}});
BENCHMARK(TimeConversion)
    ->Name("product/conversion")
    ->ArgNames({"width", "live%"})
    ->ArgsProduct({{64, 1024}, {90}});

}  // namespace
}  // namespace sparsecore
