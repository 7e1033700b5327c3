// Compiled once for each SIMD target, by fast_kernels.cc. The contracts are in kernels.h.
#if defined(SPARSECORE_ENGINE_KERNELS_PRODUCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSECORE_ENGINE_KERNELS_PRODUCT_INL_H_
#undef SPARSECORE_ENGINE_KERNELS_PRODUCT_INL_H_
#else
#define SPARSECORE_ENGINE_KERNELS_PRODUCT_INL_H_
#endif

#include "engine/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sparsecore::HWY_NAMESPACE {

// With 32 vector registers a whole band stays in them, two vectors wide; with 16, half of one.
#if HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64
inline constexpr size_t kRowsInRegisters = kBlockHeight;
#else
inline constexpr size_t kRowsInRegisters = kBlockHeight / 2;
#endif

// The product for the first kVectors vectors of columns. Each live block costs one load of its
// input's row and kBlockHeight multiply-adds; a pruned block costs nothing.
template <bool kDense, size_t kVectors>
HWY_INLINE void ProductStrip(ConstBands weights, ConstPanel in, Epilogue epilogue, Panel out) {
  for (size_t row = 0; row < weights.count * kBlockHeight; row += kRowsInRegisters) {
    std::array<std::array<Vec, kVectors>, kRowsInRegisters> sums;
    SC_UNROLL for (size_t r = 0; r < kRowsInRegisters; ++r) {
      SC_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[r][v] = Splat(weights.bias[row + r]);
    }
    const size_t first = weights.starts[row / kBlockHeight];
    const size_t end = weights.starts[row / kBlockHeight + 1];
    for (size_t block = first; block < end; ++block) {
      const float* input = in[kDense ? block - first : weights.block_inputs[block]];
      const float* values = weights.values + block * kBlockHeight + row % kBlockHeight;
      std::array<Vec, kVectors> x;
      SC_UNROLL for (size_t v = 0; v < kVectors; ++v) x[v] = Read(input + v * kLanes);
      SC_UNROLL for (size_t r = 0; r < kRowsInRegisters; ++r) {
        const Vec weight = Splat(values[r]);
        SC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
          sums[r][v] = hn::MulAdd(weight, x[v], sums[r][v]);
        }
      }
    }
    SC_UNROLL for (size_t r = 0; r < kRowsInRegisters; ++r) {
      SC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        float* to = out[row + r] + v * kLanes;
        Vec result = sums[r][v];
        if (epilogue == Epilogue::kRelu) {
          // Max() would turn NaN into 0, and an overflow would pass for a score.
          result = hn::IfThenZeroElse(hn::Lt(result, Splat(0)), result);
        }
        if (epilogue == Epilogue::kResidual) result += Read(to);
        Write(result, to);
      }
    }
  }
}

template <bool kDense>
void Product(ConstBands weights, ConstPanel in, Epilogue epilogue, Panel out) {
  size_t column = 0;
  for (; column + kLanes < in.columns; column += 2 * kLanes) {
    ProductStrip<kDense, 2>(weights, in.Columns(column, 2 * kLanes), epilogue,
                            out.Columns(column, 2 * kLanes));
  }
  if (column < in.columns) {
    ProductStrip<kDense, 1>(weights, in.Columns(column, kLanes), epilogue,
                            out.Columns(column, kLanes));
  }
}

// The mirror of ProductStrip: a band of `d_out` stays in registers while its blocks go by.
template <size_t kVectors>
HWY_INLINE void ProductBackwardInputStrip(ConstBands weights, ConstPanel d_out, Panel d_in) {
  for (size_t row = 0; row < weights.count * kBlockHeight; row += kRowsInRegisters) {
    std::array<std::array<Vec, kVectors>, kRowsInRegisters> d;
    SC_UNROLL for (size_t r = 0; r < kRowsInRegisters; ++r) {
      SC_UNROLL for (size_t v = 0; v < kVectors; ++v) d[r][v] = Read(d_out[row + r] + v * kLanes);
    }
    const size_t end = weights.starts[row / kBlockHeight + 1];
    for (size_t block = weights.starts[row / kBlockHeight]; block < end; ++block) {
      float* to = d_in[weights.block_inputs[block]];
      const float* values = weights.values + block * kBlockHeight + row % kBlockHeight;
      std::array<Vec, kVectors> sums;
      SC_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] = Read(to + v * kLanes);
      SC_UNROLL for (size_t r = 0; r < kRowsInRegisters; ++r) {
        const Vec weight = Splat(values[r]);
        SC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
          sums[v] = hn::MulAdd(weight, d[r][v], sums[v]);
        }
      }
      SC_UNROLL for (size_t v = 0; v < kVectors; ++v) Write(sums[v], to + v * kLanes);
    }
  }
}

inline void ProductBackwardInput(ConstBands weights, ConstPanel d_out, Panel d_in) {
  size_t column = 0;
  for (; column + kLanes < d_out.columns; column += 2 * kLanes) {
    ProductBackwardInputStrip<2>(weights, d_out.Columns(column, 2 * kLanes),
                                 d_in.Columns(column, 2 * kLanes));
  }
  if (column < d_out.columns) {
    ProductBackwardInputStrip<1>(weights, d_out.Columns(column, kLanes),
                                 d_in.Columns(column, kLanes));
  }
}

// Adds to the gradient of the first band of `d_weights`. Here a vector runs down a block, so that
// no sum across lanes is needed: `d_band` is transposed, [tokens x kBlockHeight].
HWY_INLINE void AddBandGradient(ConstPanel in, ConstPanel d_band, size_t first, size_t end,
                                const Bands& d_weights, float* d_bias) {
  constexpr size_t kBlocksAtOnce = 8;
  const hn::CappedTag<float, kBlockHeight> d;
  for (size_t lane = 0; lane < kBlockHeight; lane += hn::Lanes(d)) {
    for (size_t block = first; block < end; block += kBlocksAtOnce) {
      std::array<const float*, kBlocksAtOnce> inputs;
      std::array<hn::Vec<decltype(d)>, kBlocksAtOnce> sums;
      auto bias_sum = hn::Zero(d);
      SC_UNROLL for (size_t b = 0; b < kBlocksAtOnce; ++b) {
        inputs[b] = in[d_weights.block_inputs[std::min(block + b, end - 1)]];
        sums[b] = hn::Zero(d);
      }
      for (size_t token = 0; token < d_band.rows; ++token) {
        const auto slope = hn::LoadU(d, d_band[token] + lane);
        bias_sum += slope;
        SC_UNROLL for (size_t b = 0; b < kBlocksAtOnce; ++b) {
          sums[b] = hn::MulAdd(hn::Set(d, inputs[b][token]), slope, sums[b]);
        }
      }
      SC_UNROLL for (size_t b = 0; b < kBlocksAtOnce; ++b) {
        if (block + b >= end) continue;
        float* to = d_weights.values + (block + b) * kBlockHeight + lane;
        hn::StoreU(hn::LoadU(d, to) + sums[b], d, to);
      }
      if (block == first) hn::StoreU(hn::LoadU(d, d_bias + lane) + bias_sum, d, d_bias + lane);
    }
  }
}

inline void ProductBackwardWeights(ConstPanel in, ConstPanel d_out, Bands d_weights) {
  constexpr size_t kRun = 128;  // Tokens, so that a narrow layer's input stays in the L1 cache.
  HWY_ALIGN std::array<float, kRun * kBlockHeight> scratch;
  for (size_t column = 0; column < in.columns; column += kRun) {
    const size_t count = std::min(kRun, in.columns - column);
    const Panel d_band{scratch.data(), count, kBlockHeight, kBlockHeight};
    for (size_t band = 0; band < d_weights.count; ++band) {
      const size_t first = d_weights.starts[band];
      const size_t end = d_weights.starts[band + 1];
      if (first == end) continue;
      Transpose(d_out.Rows(band * kBlockHeight, kBlockHeight).Columns(column, count), d_band);
      AddBandGradient(in.Columns(column, count), d_band, first, end, d_weights,
                      d_weights.bias + band * kBlockHeight);
    }
  }
}

}  // namespace sparsecore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SPARSECORE_ENGINE_KERNELS_PRODUCT_INL_H_
