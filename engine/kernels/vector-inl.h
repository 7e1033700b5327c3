// Compiled once for each SIMD target, by fast_kernels.cc. The contracts are in kernels.h.
#if defined(SPARSECORE_ENGINE_KERNELS_VECTOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSECORE_ENGINE_KERNELS_VECTOR_INL_H_
#undef SPARSECORE_ENGINE_KERNELS_VECTOR_INL_H_
#else
#define SPARSECORE_ENGINE_KERNELS_VECTOR_INL_H_
#endif

#include <algorithm>
#include <array>

#include "engine/kernels/kernels.h"
#include "hwy/highway.h"

// Loops over registers must be unrolled for their arrays to stay in registers.
#ifndef SC_UNROLL
#define SC_UNROLL _Pragma("GCC unroll 16")
#endif

HWY_BEFORE_NAMESPACE();
namespace sparsecore::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, kMaxLanes>;
using Vec = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr size_t kLanes = hn::MaxLanes(kTag);

HWY_INLINE Vec Read(const float* from) { return hn::LoadU(kTag, from); }
HWY_INLINE void Write(Vec vector, float* to) { hn::StoreU(vector, kTag, to); }
HWY_INLINE Vec Splat(float value) { return hn::Set(kTag, value); }
HWY_INLINE float Total(Vec vector) { return hn::GetLane(hn::SumOfLanes(kTag, vector)); }

// The even lanes of `low` and then those of `high`, and likewise the odd ones.
struct Unzipped {
  Vec even, odd;
};
HWY_INLINE Unzipped Unzip(Vec low, Vec high) {
#if HWY_TARGET == HWY_SCALAR
  return {low, high};
#else
  return {hn::ConcatEven(kTag, high, low), hn::ConcatOdd(kTag, high, low)};
#endif
}

// The Total() of each, for a third of the shuffles. In `sums`, each total is spread over kSpread
// neighbouring lanes.
template <size_t kCount, size_t kSpread = kLanes>
HWY_INLINE std::array<float, kMaxLanes> Totals(const std::array<Vec, kCount>& sums) {
  if constexpr (kSpread == 1) {
    std::array<float, kMaxLanes> totals;
    SC_UNROLL for (size_t i = 0; i < kCount; ++i) Write(sums[i], &totals[i * kLanes]);
    return totals;
  } else {
    std::array<Vec, (kCount + 1) / 2> halved;
    SC_UNROLL for (size_t i = 0; i < kCount; i += 2) {
      const Unzipped pair = Unzip(sums[i], sums[std::min(i + 1, kCount - 1)]);
      halved[i / 2] = pair.even + pair.odd;
    }
    return Totals<(kCount + 1) / 2, kSpread / 2>(halved);
  }
}

// A square of vectors is transposed by unzipping it once for each bit of its size.
inline void Transpose(ConstPanel in, Panel out) {
  for (size_t row = 0; row < in.rows; row += kLanes) {
    for (size_t column = 0; column < in.columns; column += kLanes) {
      std::array<Vec, kLanes> square;
      SC_UNROLL for (size_t r = 0; r < kLanes; ++r) {
        square[r] = Read(in[std::min(row + r, in.rows - 1)] + column);
      }
      SC_UNROLL for (size_t bit = 1; bit < kLanes; bit *= 2) {
        const std::array<Vec, kLanes> zipped = square;
        SC_UNROLL for (size_t r = 0; r + 1 < kLanes; r += 2) {
          const Unzipped pair = Unzip(zipped[r], zipped[r + 1]);
          square[r / 2] = pair.even;
          square[(r + kLanes) / 2] = pair.odd;
        }
      }
      SC_UNROLL for (size_t c = 0; c < kLanes; ++c) {
        if (column + c < in.columns) Write(square[c], out[column + c] + row);
      }
    }
  }
}

inline void ReluBackward(ConstPanel out, Panel d_out) {
  for (size_t row = 0; row < out.rows; ++row) {
    for (size_t column = 0; column < out.columns; column += kLanes) {
      const auto active = hn::Gt(Read(out[row] + column), Splat(0));
      Write(hn::IfThenElseZero(active, Read(d_out[row] + column)), d_out[row] + column);
    }
  }
}

// The sum of term(0) to term(count - 1), in four chains to hide the additions' latency.
template <typename Term>
HWY_INLINE Vec SumOverRows(size_t count, const Term& term) {
  std::array<Vec, 4> sums = {Splat(0), Splat(0), Splat(0), Splat(0)};
  size_t row = 0;
  for (; row + 4 <= count; row += 4) {
    SC_UNROLL for (size_t k = 0; k < 4; ++k) sums[k] = term(row + k, sums[k]);
  }
  for (; row < count; ++row) sums[0] = term(row, sums[0]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

inline void Normalise(ConstPanel in, Panel out, Panel scale) {
  const Vec share = Splat(1.0F / static_cast<float>(in.rows));
  for (size_t column = 0; column < in.columns; column += kLanes) {
    const Vec mean = share * SumOverRows(in.rows, [&](size_t row, Vec sum) HWY_ATTR {
                       return sum + Read(in[row] + column);
                     });
    const Vec variance = share * SumOverRows(in.rows, [&](size_t row, Vec sum) HWY_ATTR {
                           const Vec centred = Read(in[row] + column) - mean;
                           return hn::MulAdd(centred, centred, sum);
                         });
    const Vec factor = Splat(1) / hn::Sqrt(variance + Splat(kNormEpsilon));
    Write(factor, scale[0] + column);
    for (size_t row = 0; row < in.rows; ++row) {
      Write((Read(in[row] + column) - mean) * factor, out[row] + column);
    }
  }
}

inline void NormaliseBackward(ConstPanel out, ConstPanel scale, ConstPanel d_out, Panel d_in) {
  const Vec share = Splat(1.0F / static_cast<float>(out.rows));
  for (size_t column = 0; column < out.columns; column += kLanes) {
    const Vec mean = share * SumOverRows(out.rows, [&](size_t row, Vec sum) HWY_ATTR {
                       return sum + Read(d_out[row] + column);
                     });
    const Vec along = share * SumOverRows(out.rows, [&](size_t row, Vec sum) HWY_ATTR {
                        return hn::MulAdd(Read(d_out[row] + column), Read(out[row] + column), sum);
                      });
    const Vec factor = Read(scale[0] + column);
    for (size_t row = 0; row < out.rows; ++row) {
      const Vec d = hn::NegMulAdd(Read(out[row] + column), along, Read(d_out[row] + column) - mean);
      Write(hn::MulAdd(d, factor, Read(d_in[row] + column)), d_in[row] + column);
    }
  }
}

template <typename D>
HWY_INLINE void AdamLanes(D d, const AdamStep& step, float* gradient, float* mean, float* variance,
                          float* weights) {
  // Keeps the moments of idle weights from decaying into denormals, which are slow.
  const auto floor = hn::Set(d, 1e-24F);
  const auto g = hn::LoadU(d, gradient);
  auto m = hn::MulAdd(hn::Set(d, step.mean_decay), hn::LoadU(d, mean) - g, g);
  m = hn::IfThenZeroElse(hn::Lt(hn::Abs(m), floor), m);
  const auto v = hn::Max(
      floor, hn::MulAdd(hn::Set(d, step.variance_decay), hn::LoadU(d, variance) - g * g, g * g));
  const auto move = hn::Set(d, step.rate) * m / (hn::Sqrt(v) + hn::Set(d, step.epsilon));
  hn::StoreU(hn::LoadU(d, weights) * hn::Set(d, step.shrink) - move, d, weights);
  hn::StoreU(m, d, mean);
  hn::StoreU(v, d, variance);
  hn::StoreU(hn::Zero(d), d, gradient);
}

inline void Adam(const AdamStep& step, std::span<float> gradient, float* mean, float* variance,
                 float* weights) {
  size_t i = 0;
  for (; i + kLanes <= gradient.size(); i += kLanes) {
    AdamLanes(kTag, step, &gradient[i], mean + i, variance + i, weights + i);
  }
  for (; i < gradient.size(); ++i) {
    AdamLanes(hn::CappedTag<float, 1>(), step, &gradient[i], mean + i, variance + i, weights + i);
  }
}

template <typename D>
HWY_INLINE void PackedAdamLanes(D d, const AdamStep& step, float* gradient, float* moments,
                                float* weights) {
  const hn::RebindToUnsigned<D> bits;
  const auto top = hn::Set(bits, 0xffff0000);
  const auto packed = hn::BitCast(bits, hn::LoadU(d, moments));
  std::array<float, kLanes> mean;
  std::array<float, kLanes> variance;
  hn::StoreU(hn::BitCast(d, hn::And(packed, top)), d, mean.data());
  hn::StoreU(hn::BitCast(d, hn::ShiftLeft<16>(packed)), d, variance.data());
  AdamLanes(d, step, gradient, mean.data(), variance.data(), weights);
  const auto rounded = [&](const float* from) HWY_ATTR {
    return hn::And(hn::BitCast(bits, hn::LoadU(d, from)) + hn::Set(bits, 0x8000), top);
  };
  hn::StoreU(
      hn::BitCast(d, hn::Or(rounded(mean.data()), hn::ShiftRight<16>(rounded(variance.data())))), d,
      moments);
}

inline void PackedAdam(const AdamStep& step, std::span<float> gradient, float* moments,
                       float* weights) {
  size_t i = 0;
  for (; i + kLanes <= gradient.size(); i += kLanes) {
    PackedAdamLanes(kTag, step, &gradient[i], moments + i, weights + i);
  }
  for (; i < gradient.size(); ++i) {
    PackedAdamLanes(hn::CappedTag<float, 1>(), step, &gradient[i], moments + i, weights + i);
  }
}

}  // namespace sparsecore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SPARSECORE_ENGINE_KERNELS_VECTOR_INL_H_
