// Compiled once for each SIMD target, by fast_kernels.cc. The contracts are in kernels.h.
#if defined(SPARSECORE_ENGINE_KERNELS_EMBEDDING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSECORE_ENGINE_KERNELS_EMBEDDING_INL_H_
#undef SPARSECORE_ENGINE_KERNELS_EMBEDDING_INL_H_
#else
#define SPARSECORE_ENGINE_KERNELS_EMBEDDING_INL_H_
#endif

#include "engine/kernels/vector-inl.h"
#include "hwy/cache_control.h"

HWY_BEFORE_NAMESPACE();
namespace sparsecore::HWY_NAMESPACE {

// Calls visit(slot, triplet) for each triplet whose row is live. The look-ups of a run come first
// and take no branch, as liveness is unpredictable; meanwhile the live rows are on their way.
template <typename Visit>
HWY_INLINE void JoinLiveRows(std::span<const Triplet> triplets, const EmbeddingTable& table,
                             const Visit& visit) {
  constexpr size_t kRun = 64;
  const float* const rows = table.values.data();
  const size_t width = table.width;
  std::array<uint32_t, kRun> slots;
  std::array<const Triplet*, kRun> live;
  for (size_t first = 0; first < triplets.size(); first += kRun) {
    size_t count = 0;
    for (const Triplet& triplet :
         triplets.subspan(first, std::min(kRun, triplets.size() - first))) {
      const uint32_t slot = table.slots[triplet.channel];
      for (size_t i = 0; i < width; i += kMaxLanes) hwy::Prefetch(rows + slot * width + i);
      slots[count] = slot;
      live[count] = &triplet;
      count += slot != EmbeddingTable::kPruned ? 1 : 0;
    }
    for (size_t i = 0; i < count; ++i) visit(slots[i], *live[i]);
  }
}

HWY_INLINE void AddScaled(const float* from, float factor, size_t count, float* to) {
  const Vec scale = Splat(factor);
  for (size_t i = 0; i < count; i += kLanes) {
    Write(hn::MulAdd(scale, Read(from + i), Read(to + i)), to + i);
  }
}

// Adds the first kVectors vectors of the rows. A token's triplets mostly come together, and for as
// long as they do its sum stays in registers.
template <size_t kVectors>
HWY_INLINE void EmbedStrip(const Tile& tile, const EmbeddingTable& table, size_t first, Panel out) {
  const float* const rows = table.values.data() + first;
  const size_t width = table.width;
  std::array<Vec, kVectors> sums;
  SC_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] = Splat(0);
  for (size_t token = 0; token < out.rows; ++token) {
    SC_UNROLL for (size_t v = 0; v < kVectors; ++v) Write(sums[v], out[token] + first + v * kLanes);
  }
  uint32_t token = 0;
  const auto turn_to = [&](uint32_t next) HWY_ATTR {
    SC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      Write(sums[v], out[token] + first + v * kLanes);
      sums[v] = Read(out[next] + first + v * kLanes);
    }
    token = next;
  };
  JoinLiveRows(tile.triplets, table, [&](uint32_t slot, const Triplet& triplet) HWY_ATTR {
    if (triplet.token != token) turn_to(triplet.token);
    SC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      sums[v] = hn::MulAdd(Splat(triplet.value), Read(rows + slot * width + v * kLanes), sums[v]);
    }
  });
  turn_to(0);
}

inline void Embed(const Tile& tile, const EmbeddingTable& table, Panel out) {
  constexpr size_t kWide = std::min<size_t>(64, 16 * kLanes);
  size_t first = 0;
  for (; first + kWide <= table.width; first += kWide) {
    EmbedStrip<kWide / kLanes>(tile, table, first, out);
  }
  for (; first < table.width; first += kMaxLanes) {
    EmbedStrip<kMaxLanes / kLanes>(tile, table, first, out);
  }
}

inline void EmbedBackward(std::span<const Triplet> triplets, ConstPanel d_out,
                          EmbeddingTable& d_table) {
  const size_t width = d_table.width;
  float* const rows = d_table.values.data();
  JoinLiveRows(triplets, d_table, [=](uint32_t slot, const Triplet& triplet) HWY_ATTR {
    AddScaled(d_out[triplet.token], triplet.value, width, rows + slot * width);
  });
}

}  // namespace sparsecore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SPARSECORE_ENGINE_KERNELS_EMBEDDING_INL_H_
