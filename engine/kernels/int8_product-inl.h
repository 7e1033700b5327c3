// Compiled once for each SIMD target, by fast_kernels.cc. The contracts are in kernels.h.
#if defined(SPARSECORE_ENGINE_KERNELS_INT8_PRODUCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSECORE_ENGINE_KERNELS_INT8_PRODUCT_INL_H_
#undef SPARSECORE_ENGINE_KERNELS_INT8_PRODUCT_INL_H_
#else
#define SPARSECORE_ENGINE_KERNELS_INT8_PRODUCT_INL_H_
#endif

#include <bit>

#include "engine/kernels/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sparsecore::HWY_NAMESPACE {

#if !HWY_ARCH_X86 || HWY_TARGET > HWY_AVX2

// Highway has no product of bytes, and without one floats are faster.
inline constexpr std::nullptr_t kInt8Product = nullptr;

#else

inline constexpr hn::Repartition<int32_t, Tag> kInts;
inline constexpr hn::Repartition<int16_t, Tag> kShorts;
inline constexpr hn::Repartition<uint8_t, Tag> kBytes;
using Ints = hn::Vec<decltype(kInts)>;

// Adds to each lane the four products of its unsigned bytes in `x` and its signed ones in `w`.
HWY_INLINE Ints AddDotOfBytes(Ints sums, Ints x, Ints w) {
#if HWY_TARGET == HWY_AVX3_DL
  // Given the intrinsic, GCC 12 copies each sum to another register and back.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(x.raw), "v"(w.raw));
  return sums;
#elif HWY_TARGET == HWY_AVX3
  return sums + Ints{_mm512_madd_epi16(_mm512_maddubs_epi16(x.raw, w.raw), _mm512_set1_epi16(1))};
#else
  return sums + Ints{_mm256_madd_epi16(_mm256_maddubs_epi16(x.raw, w.raw), _mm256_set1_epi16(1))};
#endif
}

// For a vector of columns: a value is `least` plus `step` times its byte.
struct ColumnRange {
  Vec least, step, steps_per_unit;
};

HWY_INLINE ColumnRange RangeOf(ConstPanel in, size_t column) {
  // Two chains of each, to hide their latency. A matrix has an even number of inputs.
  std::array<Vec, 2> least = {Read(in[0] + column), Read(in[1] + column)};
  std::array<Vec, 2> most = least;
  std::array<Vec, 2> poison = {Splat(0), Splat(0)};  // Min() and Max() would lose a NaN.
  for (size_t row = 0; row < in.rows; row += 2) {
    SC_UNROLL for (size_t k = 0; k < 2; ++k) {
      const Vec x = Read(in[row + k] + column);
      least[k] = hn::Min(least[k], x);
      most[k] = hn::Max(most[k], x);
      poison[k] = hn::MulAdd(x, Splat(0), poison[k]);
    }
  }
  const Vec low = hn::Min(least[0], least[1]);
  const Vec span = hn::Max(hn::Max(most[0], most[1]) - low, Splat(kLeastInt8Span));
  return {low, span / Splat(255) + (poison[0] + poison[1]), Splat(255) / span};
}

// Rounds kVectors vectors of columns into one vector for each row. A column takes 16 bits there,
// and has its byte in both halves, so that one blend pairs it with any other row.
template <size_t kVectors>
HWY_INLINE void RoundColumns(ConstPanel in, const std::array<ColumnRange, kVectors>& ranges,
                             float* rounded) {
  for (size_t row = 0; row < in.rows; ++row) {
    std::array<Ints, kVectors> bytes;
    SC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      bytes[v] =
          hn::NearestInt((Read(in[row] + v * kLanes) - ranges[v].least) * ranges[v].steps_per_unit);
    }
    const auto both = hn::ReorderDemote2To(kShorts, bytes.front(), bytes.back());
    Write(hn::BitCast(kTag, hn::Or(both, hn::ShiftLeft<8>(both))), rounded + row * kLanes);
  }
}

// The product for kRowsInRegisters outputs from `row`.
template <size_t kVectors>
HWY_INLINE void Int8Patch(Int8Bands weights, size_t row, const float* rounded,
                          const std::array<ColumnRange, kVectors>& ranges, Epilogue epilogue,
                          Panel out) {
  constexpr size_t kBytesAhead = 2048;
  std::array<std::array<Ints, kVectors>, kRowsInRegisters> sums;
  SC_UNROLL for (size_t r = 0; r < kRowsInRegisters; ++r) {
    SC_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(kInts);
  }
  const Int8Group* const end = weights.groups + weights.starts[row / kBlockHeight + 1];
  for (const Int8Group* group = weights.groups + weights.starts[row / kBlockHeight]; group != end;
       ++group) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end, where no pointer may.
    hwy::Prefetch(reinterpret_cast<const char*>(reinterpret_cast<uintptr_t>(group) + kBytesAhead));
    const auto pair = [&](size_t block) HWY_ATTR {
      const auto bytes = [&](size_t i) HWY_ATTR {
        return hn::BitCast(kBytes, Read(rounded + group->inputs[i] * kLanes));
      };
      return hn::BitCast(kShorts, hn::OddEven(bytes(block + 1), bytes(block)));
    };
    const auto low = pair(0);
    const auto high = pair(2);
    // This undoes the order of ReorderDemote2To().
    const std::array<Ints, 2> x = {hn::BitCast(kInts, hn::InterleaveLower(kShorts, low, high)),
                                   hn::BitCast(kInts, hn::InterleaveUpper(kShorts, low, high))};
    SC_UNROLL for (size_t r = 0; r < kRowsInRegisters; ++r) {
      const Ints w = hn::Set(kInts, std::bit_cast<int32_t>(group->weights[row % kBlockHeight + r]));
      SC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = AddDotOfBytes(sums[r][v], x[v], w);
      }
    }
  }
  BandSums<kVectors> results;
  SC_UNROLL for (size_t r = 0; r < kRowsInRegisters; ++r) {
    const Int8Output& output = weights.outputs[row + r];
    SC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      const Vec sum = hn::MulAdd(hn::ConvertTo(kTag, sums[r][v]), ranges[v].step,
                                 ranges[v].least * Splat(output.weight_sum));
      results[r][v] = hn::MulAdd(sum, Splat(output.scale), Splat(output.bias));
    }
  }
  FinishBand(results, epilogue, out.Rows(row, kRowsInRegisters));
}

template <size_t kVectors>
HWY_INLINE void Int8Strip(Int8Bands weights, ConstPanel in, Epilogue epilogue, float* rounded,
                          Panel out) {
  std::array<ColumnRange, kVectors> ranges;
  for (size_t v = 0; v < kVectors; ++v) ranges[v] = RangeOf(in, v * kLanes);
  RoundColumns(in, ranges, rounded);
  for (size_t band = 0; band < weights.count; ++band) {
    SC_UNROLL for (size_t r = 0; r < kBlockHeight; r += kRowsInRegisters) {
      Int8Patch(weights, band * kBlockHeight + r, rounded, ranges, epilogue, out);
    }
  }
}

inline void Int8Product(Int8Bands weights, ConstPanel in, Epilogue epilogue, float* scratch,
                        Panel out) {
  for (size_t column = 0; column < in.columns; column += 2 * kLanes) {
    const ConstPanel from = in.Columns(column, 2 * kLanes);
    const Panel to = out.Columns(column, 2 * kLanes);
    if (in.columns - column > kLanes) {
      Int8Strip<2>(weights, from, epilogue, scratch, to);
    } else {
      Int8Strip<1>(weights, from, epilogue, scratch, to);
    }
  }
}

inline constexpr auto kInt8Product = Int8Product;

#endif

}  // namespace sparsecore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SPARSECORE_ENGINE_KERNELS_INT8_PRODUCT_INL_H_
