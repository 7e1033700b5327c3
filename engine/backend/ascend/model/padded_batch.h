#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PADDED_BATCH_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PADDED_BATCH_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/backend/ascend/cann/half.h"
#include "engine/tensor/embedding_table.h"
#include "engine/tensor/triplet_tensor.h"

// Conditional gather for a card. An event's live embedding rows are gathered once each, in slabs of
// a fixed size, and its tokens are then a [tokens x slab] matrix of feature values times those
// rows. So the Cube unit does the weighted sums, and one long token pads no other.
namespace sparsecore::ascend {

// A batch is padded to one of each, so that a card meets few shapes.
inline constexpr std::array<int64_t, 4> kEventCounts = {1, 4, 16, 64};
inline constexpr std::array<int64_t, 2> kTokenCounts = {16, kMaxTokens};
inline constexpr int64_t kRowsPerSlab = 256;
inline constexpr int64_t kMaxSlabsInBatch = 128;  // Of all its events, after padding.

// One event, without the features whose rows are pruned.
struct GatheredEvent {
  struct Value {
    uint32_t row = 0;  // An index into `rows`.
    uint16_t token = 0;
    Half value{};
  };

  int64_t tokens = 1;
  std::vector<int32_t> rows;  // Slots of the embedding table, rising.
  std::vector<Value> values;  // At most one for a row and a token.
};

// The result does not depend on the order of the triplets.
std::vector<GatheredEvent> GatherEvents(const TripletTensor& batch, const EmbeddingTable& table);

// The shape of a batch on the card, and where each of its inputs starts in one buffer.
struct BatchShape {
  static BatchShape Of(std::span<const GatheredEvent* const> events);
  // The most bytes() of any shape that fits.
  static size_t MostBytes();

  // The least shape that holds this one's events and `event`, which makes `count` of them.
  BatchShape With(const GatheredEvent& event, size_t count) const;
  bool fits() const { return events <= kEventCounts.back() && events * slabs <= kMaxSlabsInBatch; }

  static constexpr size_t kClsIds = 0;  // int32 [events]: where each event starts among the tokens.
  size_t mask() const;                  // [events x tokens]: 0, or very negative for padding.
  size_t slab_ids(int64_t slab) const;  // int32 [events x kRowsPerSlab]
  size_t slab_values(int64_t slab) const;  // [events x tokens x kRowsPerSlab]
  size_t bytes() const { return slab_ids(slabs); }

  int64_t events = kEventCounts.front();
  int64_t tokens = kTokenCounts.front();
  int64_t slabs = 1;
};

// Writes shape.bytes() to `buffer`.
void PackBatch(std::span<const GatheredEvent* const> events, const BatchShape& shape,
               std::byte* buffer);

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PADDED_BATCH_H_
