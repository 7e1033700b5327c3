#include "engine/backend/ascend/model/padded_batch.h"

#include <algorithm>
#include <cstddef>

#include "engine/backend/ascend/cann/resources.h"
#include "engine/backend/ascend/kernel/gather.h"
#include "engine/backend/ascend/model/bags.h"

namespace sparsecore::ascend {
namespace {

// Far enough below any score for a share of exactly 0, and finite even when added to one.
constexpr float kMaskedScore = -30'000;

// The least of `sizes` that holds `count`, or else `count`.
int64_t PadTo(std::span<const int64_t> sizes, int64_t count) {
  const auto found = std::ranges::lower_bound(sizes, count);
  return found == sizes.end() ? count : *found;
}

template <typename T>
std::span<T> ArrayAt(std::byte* start, size_t count) {
  return {reinterpret_cast<T*>(start), count};
}

}  // namespace

BatchSize BatchSize::Of(Tiles tiles) {
  BatchSize size;
  for (const Tile* tile : tiles) size = size.With(*tile);
  return size;
}

BatchSize BatchSize::With(const Tile& tile) const {
  BatchSize size = {events + static_cast<int64_t>(tile.events()), tokens,
                    triplets + std::ssize(tile.triplets)};
  for (size_t event = 0; event < tile.events(); ++event) {
    size.tokens = std::max<int64_t>(size.tokens, tile.starts[event + 1] - tile.starts[event]);
  }
  return size;
}

std::optional<BatchShape> BatchShape::For(const BatchSize& size, const BatchShape& limit) {
  const int64_t for_triplets = (size.triplets + kTripletsPerEvent - 1) / kTripletsPerEvent;
  const BatchShape shape = {PadTo(kEventCounts, std::max(size.events, for_triplets)),
                            PadTo(kTokenCounts, size.tokens)};
  if (shape.events > limit.events || shape.tokens > limit.tokens) return std::nullopt;
  return shape;
}

size_t BatchShape::event_list() const { return kMask + PieceBytes(rows() * sizeof(Half)); }
size_t BatchShape::triplets() const {
  return event_list() + PieceBytes(events * sizeof(GatherEvent));
}
size_t BatchShape::ids() const { return offsets() + PieceBytes(rows() * sizeof(int32_t)); }
size_t BatchShape::weights() const { return ids() + PieceBytes(entries() * sizeof(int32_t)); }

size_t BatchShape::most_bytes() const {
  return std::max(triplets() + PieceBytes(events * kTripletsPerEvent * sizeof(Triplet)),
                  weights() + PieceBytes(entries() * sizeof(Half)));
}

void WriteMask(Tiles tiles, const BatchShape& shape, Half* mask) {
  std::fill_n(mask, shape.rows(), ToHalf(kMaskedScore));
  for (const Tile* tile : tiles) {
    for (size_t event = 0; event < tile->events(); ++event, mask += shape.tokens) {
      std::fill_n(mask, tile->starts[event + 1] - tile->starts[event], Half{});
    }
  }
}

size_t PackTriplets(Tiles tiles, const BatchShape& shape, std::byte* buffer) {
  static_assert(sizeof(Triplet) == sizeof(GatherTriplet) &&
                offsetof(Triplet, channel) == offsetof(GatherTriplet, channel) &&
                offsetof(Triplet, value) == offsetof(GatherTriplet, value));
  WriteMask(tiles, shape, reinterpret_cast<Half*>(buffer + BatchShape::kMask));
  const auto events = ArrayAt<GatherEvent>(buffer + shape.event_list(), shape.events);
  auto* const triplets = reinterpret_cast<Triplet*>(buffer + shape.triplets());
  auto next = events.begin();
  uint32_t end = 0;
  for (const Tile* tile : tiles) {
    const uint32_t first = end;
    end += tile->triplets.size();
    std::ranges::copy(tile->triplets, triplets + first);
    for (size_t event = 0; event < tile->events(); ++event) {
      *next++ = {first, end, tile->starts[event], tile->starts[event + 1] - tile->starts[event]};
    }
  }
  std::fill(next, events.end(), GatherEvent{});
  return shape.triplets() + end * sizeof(Triplet);
}

size_t PackBags(Tiles tiles, const SlotMap& slots, const BatchShape& shape, std::byte* buffer) {
  static_assert(EmbeddingTable::kPruned == 0, "so the card skips it, as it does the padding");
  WriteMask(tiles, shape, reinterpret_cast<Half*>(buffer + BatchShape::kMask));
  const Bags<Half> bags = {ArrayAt<int32_t>(buffer + shape.offsets(), shape.rows()),
                           ArrayAt<int32_t>(buffer + shape.ids(), shape.entries()),
                           ArrayAt<Half>(buffer + shape.weights(), shape.entries())};
  bags.Fill([&](const auto& add) {
    ForEachTriplet(tiles, shape, [&](uint32_t row, const Triplet& triplet) {
      add(row, slots[triplet.channel], ToHalf(triplet.value));
    });
  });
  return shape.weights() + bags.weights.size_bytes();
}

}  // namespace sparsecore::ascend
