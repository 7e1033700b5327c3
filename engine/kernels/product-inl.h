// Compiled once for each SIMD target, by fast_kernels.cc. The contracts are in kernels.h.
#if defined(SPARSECORE_ENGINE_KERNELS_PRODUCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSECORE_ENGINE_KERNELS_PRODUCT_INL_H_
#undef SPARSECORE_ENGINE_KERNELS_PRODUCT_INL_H_
#else
#define SPARSECORE_ENGINE_KERNELS_PRODUCT_INL_H_
#endif

#include "engine/kernels/vector-inl.h"
#include "hwy/cache_control.h"

HWY_BEFORE_NAMESPACE();
namespace sparsecore::HWY_NAMESPACE {

// With 32 vector registers a whole band stays in them; with 16, half of one.
#if HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64
inline constexpr size_t kRowsInRegisters = kBlockHeight;
#else
inline constexpr size_t kRowsInRegisters = kBlockHeight / 2;
#endif

template <size_t kVectors>
using BandSums = std::array<std::array<Vec, kVectors>, kRowsInRegisters>;

template <size_t kVectors, typename Finish>
HWY_INLINE void WriteBand(const BandSums<kVectors>& sums, Panel out, const Finish& finish) {
  SC_UNROLL for (size_t r = 0; r < kRowsInRegisters; ++r) {
    SC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      float* to = out[r] + v * kLanes;
      Write(finish(sums[r][v], to), to);
    }
  }
}

template <size_t kVectors>
HWY_INLINE void FinishBand(const BandSums<kVectors>& sums, Epilogue epilogue, Panel band) {
  if (epilogue == Epilogue::kStore) {
    WriteBand(sums, band, [](Vec sum, const float* /*old*/) HWY_ATTR { return sum; });
  } else if (epilogue == Epilogue::kResidual) {
    WriteBand(sums, band, [](Vec sum, const float* old) HWY_ATTR { return sum + Read(old); });
  } else {
    // Max() would turn NaN into 0, and an overflow would pass for a score.
    WriteBand(sums, band, [](Vec sum, const float* /*old*/) HWY_ATTR {
      return hn::IfThenZeroElse(hn::Lt(sum, Splat(0)), sum);
    });
  }
}

// What to ask the cache for ahead of its use, in a matrix that doesn't fit there.
struct Lookahead {
  bool weights = false;
  bool inputs = false;
};

// The product for kRowsInRegisters outputs from `row`, and the first kVectors vectors of columns.
// Each live block costs one load of its input's row; a pruned block costs nothing.
template <bool kDense, size_t kVectors>
HWY_INLINE void ProductPatch(ConstBands weights, size_t row, ConstPanel in, Lookahead ahead,
                             Epilogue epilogue, Panel out) {
  constexpr size_t kWeightsAhead = 64;  // In blocks, as is the next.
  constexpr size_t kInputsAhead = 6;
  BandSums<kVectors> sums;
  SC_UNROLL for (size_t r = 0; r < kRowsInRegisters; ++r) {
    SC_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[r][v] = Splat(weights.bias[row + r]);
  }

  const size_t first = weights.starts[row / kBlockHeight];
  const size_t end = weights.starts[row / kBlockHeight + 1];
  const size_t blocks_after = weights.starts[weights.count] - end;
  const size_t far = std::min(kWeightsAhead, blocks_after);
  const size_t near = std::min(kInputsAhead, blocks_after);
  for (size_t block = first; block < end; ++block) {
    if (ahead.weights) {
      hwy::Prefetch(weights.values + (block + far) * kBlockHeight);
      hwy::Prefetch(weights.block_inputs + block + far);
    }
    if (ahead.inputs) {
      const float* next = in[weights.block_inputs[block + near]];
      SC_UNROLL for (size_t i = 0; i < kVectors * kLanes; i += kMaxLanes) hwy::Prefetch(next + i);
    }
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

  FinishBand(sums, epilogue, out.Rows(row, kRowsInRegisters));
}

// The product for kStrips strips of kVectors vectors of columns. A band goes through all of them
// while it is in the nearest cache, so only the first to read something has to ask for it.
template <bool kDense, bool kFar, size_t kVectors, size_t kStrips>
HWY_INLINE void ProductStrip(ConstBands weights, ConstPanel in, Epilogue epilogue, Panel out) {
  constexpr size_t kWidth = kVectors * kLanes;
  for (size_t band = 0; band < weights.count; ++band) {
    SC_UNROLL for (size_t column = 0; column < kStrips * kWidth; column += kWidth) {
      SC_UNROLL for (size_t r = 0; r < kBlockHeight; r += kRowsInRegisters) {
        const Lookahead ahead = {.weights = kFar && r == 0 && column == 0,
                                 .inputs = kFar && r == 0};
        ProductPatch<kDense, kVectors>(weights, band * kBlockHeight + r, in.Columns(column, kWidth),
                                       ahead, epilogue, out.Columns(column, kWidth));
      }
    }
  }
}

template <bool kDense, bool kFar>
void ProductStrips(ConstBands weights, ConstPanel in, Epilogue epilogue, Panel out) {
  for (size_t column = 0; column < in.columns;) {
    const size_t left = (in.columns - column + kLanes - 1) / kLanes;
    const size_t vectors = left == 4 ? 4 : std::min<size_t>(left, 3);
    const ConstPanel from = in.Columns(column, vectors * kLanes);
    const Panel to = out.Columns(column, vectors * kLanes);
    if (vectors == 4) ProductStrip<kDense, kFar, 2, 2>(weights, from, epilogue, to);
    if (vectors == 3) ProductStrip<kDense, kFar, 3, 1>(weights, from, epilogue, to);
    if (vectors == 2) ProductStrip<kDense, kFar, 2, 1>(weights, from, epilogue, to);
    if (vectors == 1) ProductStrip<kDense, kFar, 1, 1>(weights, from, epilogue, to);
    column += vectors * kLanes;
  }
}

template <bool kDense>
void Product(ConstBands weights, ConstPanel in, Epilogue epilogue, Panel out) {
  constexpr size_t kCachedBlocks = 4096;
  if (weights.starts[weights.count] - weights.starts[0] > kCachedBlocks) {
    ProductStrips<kDense, true>(weights, in, epilogue, out);
  } else {
    ProductStrips<kDense, false>(weights, in, epilogue, out);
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

HWY_INLINE void AddTotals(const std::array<Vec, kBlockHeight>& sums, float* to) {
  const hn::CappedTag<float, kBlockHeight> d;
  const auto totals = Totals(sums);
  for (size_t r = 0; r < kBlockHeight; r += hn::Lanes(d)) {
    hn::StoreU(hn::LoadU(d, to + r) + hn::LoadU(d, &totals[r]), d, to + r);
  }
}

// Adds to the gradient of kBlocks blocks of one band: each weight's is a dot product over tokens.
template <size_t kBlocks>
HWY_INLINE void AddBlockGradients(ConstPanel in, ConstPanel d_band, const uint32_t* inputs,
                                  float* d_values) {
  std::array<std::array<Vec, kBlockHeight>, kBlocks> sums;
  std::array<const float*, kBlocks> rows;
  SC_UNROLL for (size_t b = 0; b < kBlocks; ++b) {
    rows[b] = in[inputs[b]];
    SC_UNROLL for (size_t r = 0; r < kBlockHeight; ++r) sums[b][r] = Splat(0);
  }
  const auto add = [&](size_t column, const auto& read) HWY_ATTR {
    std::array<Vec, kBlocks> x;
    SC_UNROLL for (size_t b = 0; b < kBlocks; ++b) x[b] = read(rows[b] + column);
    SC_UNROLL for (size_t r = 0; r < kBlockHeight; ++r) {
      const Vec slope = read(d_band[r] + column);
      SC_UNROLL for (size_t b = 0; b < kBlocks; ++b) {
        sums[b][r] = hn::MulAdd(x[b], slope, sums[b][r]);
      }
    }
  };
  size_t column = 0;
  for (; column + kLanes <= in.columns; column += kLanes) {
    add(column, [](const float* from) HWY_ATTR { return Read(from); });
  }
  if (column < in.columns) {
    const auto inside = hn::FirstN(kTag, in.columns - column);
    add(column, [&](const float* from) HWY_ATTR { return hn::IfThenElseZero(inside, Read(from)); });
  }
  SC_UNROLL for (size_t b = 0; b < kBlocks; ++b) AddTotals(sums[b], d_values + b * kBlockHeight);
}

HWY_INLINE void AddBiasGradient(ConstPanel d_band, float* d_bias) {
  std::array<Vec, kBlockHeight> sums;
  SC_UNROLL for (size_t r = 0; r < kBlockHeight; ++r) sums[r] = Splat(0);
  for (size_t column = 0; column < d_band.columns; column += kLanes) {
    const auto inside = hn::FirstN(kTag, d_band.columns - column);
    SC_UNROLL for (size_t r = 0; r < kBlockHeight; ++r) {
      sums[r] += hn::IfThenElseZero(inside, Read(d_band[r] + column));
    }
  }
  AddTotals(sums, d_bias);
}

inline void ProductBackwardWeights(ConstPanel in, ConstPanel d_out, Bands d_weights) {
  constexpr size_t kAtOnce = kRowsInRegisters == kBlockHeight ? 3 : 1;
  for (size_t band = 0; band < d_weights.count; ++band) {
    const ConstPanel d_band = d_out.Rows(band * kBlockHeight, kBlockHeight);
    const size_t end = d_weights.starts[band + 1];
    size_t block = d_weights.starts[band];
    if (block < end) AddBiasGradient(d_band, d_weights.bias + band * kBlockHeight);
    for (; block + kAtOnce <= end; block += kAtOnce) {
      AddBlockGradients<kAtOnce>(in, d_band, d_weights.block_inputs + block,
                                 d_weights.values + block * kBlockHeight);
    }
    for (; block < end; ++block) {
      AddBlockGradients<1>(in, d_band, d_weights.block_inputs + block,
                           d_weights.values + block * kBlockHeight);
    }
  }
}

}  // namespace sparsecore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SPARSECORE_ENGINE_KERNELS_PRODUCT_INL_H_
