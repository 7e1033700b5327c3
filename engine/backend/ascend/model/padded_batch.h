#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PADDED_BATCH_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PADDED_BATCH_H_

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/backend/ascend/cann/half.h"
#include "engine/tensor/embedding_table.h"
#include "engine/tensor/triplet_tensor.h"

// A batch as a card takes it. Activations have a row for every event's first token, then one for
// every event's second, and so on. So the CLS tokens are the first rows, and picking them is free.
namespace sparsecore::ascend {

// A batch is padded to one of each, so that a card meets few shapes.
inline constexpr std::array<int64_t, 6> kEventCounts = {1, 4, 16, 64, 256, 1024};
inline constexpr std::array<int64_t, 2> kTokenCounts = {16, kMaxTokens};
// On average. A batch with more is padded to more events.
inline constexpr int64_t kTripletsPerEvent = 512;

using Tiles = std::span<const Tile* const>;

// What some tiles need room for.
struct BatchSize {
  static BatchSize Of(Tiles tiles);
  BatchSize With(const Tile& tile) const;

  int64_t events = 0;
  int64_t tokens = 0;  // Of the longest.
  int64_t triplets = 0;
};

// The shape of a batch on the card, and where each of its inputs starts in one buffer.
struct BatchShape {
  // The least that has room for `size`, unless that is larger than `limit`.
  static std::optional<BatchShape> For(const BatchSize& size, const BatchShape& limit);

  int64_t rows() const { return tokens * events; }
  int64_t entries() const { return events * kTripletsPerEvent + rows(); }

  static constexpr size_t kMask = 0;  // See WriteMask().
  // For our kernel. See GatherArguments.
  size_t event_list() const;
  size_t triplets() const;
  // For aclnn, in their place. See DeviceBags.
  size_t offsets() const { return event_list(); }
  size_t ids() const;
  size_t weights() const;
  size_t most_bytes() const;

  auto operator<=>(const BatchShape&) const = default;

  int64_t events = kEventCounts.front();
  int64_t tokens = kTokenCounts.front();
};

// Each fills a buffer of shape.most_bytes(), and returns how many of them the card needs.
size_t PackTriplets(Tiles tiles, const BatchShape& shape, std::byte* buffer);
size_t PackBags(Tiles tiles, const SlotMap& slots, const BatchShape& shape, std::byte* buffer);

// [events x tokens], to add to attention's scores: 0, or very negative for padding.
void WriteMask(Tiles tiles, const BatchShape& shape, Half* mask);

// Calls visit(row, triplet), where `row` is that of the triplet's token among shape.rows().
template <typename Visit>
void ForEachTriplet(Tiles tiles, const BatchShape& shape, const Visit& visit) {
  std::array<uint32_t, Tile::kMaxEvents * kMaxTokens> row_of;
  uint32_t index = 0;
  for (const Tile* tile : tiles) {
    for (size_t event = 0; event < tile->events(); ++event, ++index) {
      for (uint32_t token = tile->starts[event]; token < tile->starts[event + 1]; ++token) {
        row_of[token] = (token - tile->starts[event]) * shape.events + index;
      }
    }
    for (const Triplet& triplet : tile->triplets) visit(row_of[triplet.token], triplet);
  }
}

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PADDED_BATCH_H_
