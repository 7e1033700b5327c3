// The most multiply-adds that the core can do: independent ones, on registers alone.

#include <array>

#include "loadtest/benchmarks/benchmarks.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loadtest/benchmarks/peak.cc"
#include "hwy/foreach_target.h"
#include "engine/kernels/vector-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sparsecore::HWY_NAMESPACE {

void TimePeak(benchmark::State& state) {
  constexpr int64_t kRounds = 100'000;
  constexpr size_t kChains = HWY_ARCH_ARM_A64 ? 16 : 12;  // Enough to hide the latency.
  float seed = 0.5F;
  for ([[maybe_unused]] const auto iteration : state) {
    benchmark::DoNotOptimize(seed);
    const Vec half = Splat(seed);
    std::array<Vec, kChains> chains;
    SC_UNROLL for (size_t i = 0; i < kChains; ++i) chains[i] = Splat(seed + static_cast<float>(i));
    for (int64_t round = 0; round < kRounds; ++round) {
      SC_UNROLL for (size_t i = 0; i < kChains; ++i) chains[i] = hn::MulAdd(chains[i], half, half);
    }
    SC_UNROLL for (size_t i = 0; i < kChains; ++i) benchmark::DoNotOptimize(Total(chains[i]));
  }
  ReportRate(state, "multiply_adds_per_second",
             state.iterations() * kRounds * int64_t{kChains * kLanes});
}

}  // namespace sparsecore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsecore {

HWY_EXPORT(TimePeak);
void TimePeakOfThisCore(benchmark::State& state) { HWY_DYNAMIC_DISPATCH(TimePeak)(state); }
BENCHMARK(TimePeakOfThisCore)->Name("peak");

}  // namespace sparsecore
#endif
