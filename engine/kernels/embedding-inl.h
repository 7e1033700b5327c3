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
  std::array<uint32_t, kRun> slots;
  std::array<const Triplet*, kRun> live;
  for (size_t first = 0; first < triplets.size(); first += kRun) {
    size_t count = 0;
    for (const Triplet& triplet :
         triplets.subspan(first, std::min(kRun, triplets.size() - first))) {
      const uint32_t slot = table.slots[triplet.channel];
      hwy::Prefetch(table.row(slot).data());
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

inline void Embed(const Tile& tile, const EmbeddingTable& table, Panel out) {
  const size_t width = table.width;
  const float* const rows = table.values.data();
  for (size_t token = 0; token < out.rows; ++token) std::fill_n(out[token], width, 0.0F);
  JoinLiveRows(tile.triplets, table, [=](uint32_t slot, const Triplet& triplet) HWY_ATTR {
    AddScaled(rows + slot * width, triplet.value, width, out[triplet.token]);
  });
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
