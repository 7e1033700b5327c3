#include "engine/backend/ascend/model/padded_batch.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "engine/backend/ascend/cann/resources.h"

namespace sparsecore::ascend {
namespace {

// Far enough below any score for a share of exactly 0, and finite even when added to one.
constexpr float kMaskedScore = -30'000;

// The least of `sizes` that holds `count`, or else `count`.
int64_t PadTo(std::span<const int64_t> sizes, int64_t count) {
  const auto found = std::ranges::lower_bound(sizes, count);
  return found == sizes.end() ? count : *found;
}

struct LiveFeature {
  uint32_t slot = 0;
  uint32_t token = 0;  // Within its event.
  float value = 0;
};

GatheredEvent MergeFeatures(std::vector<LiveFeature>& features, int64_t tokens) {
  std::ranges::sort(features, {}, [](const LiveFeature& feature) {
    return std::tuple(feature.slot, feature.token, feature.value);
  });
  GatheredEvent event = {.tokens = tokens};
  event.values.reserve(features.size());
  for (auto it = features.begin(); it != features.end();) {
    const LiveFeature& first = *it;
    float sum = 0;
    for (; it != features.end() && it->slot == first.slot && it->token == first.token; ++it) {
      sum += it->value;
    }
    const auto slot = static_cast<int32_t>(first.slot);
    if (event.rows.empty() || event.rows.back() != slot) event.rows.push_back(slot);
    event.values.push_back({static_cast<uint32_t>(event.rows.size() - 1),
                            static_cast<uint16_t>(first.token), ToHalf(sum)});
  }
  return event;
}

template <typename T>
void PutAt(std::byte* array, size_t index, T value) {
  std::memcpy(array + index * sizeof(T), &value, sizeof(T));
}

}  // namespace

std::vector<GatheredEvent> GatherEvents(const TripletTensor& batch, const EmbeddingTable& table) {
  std::vector<GatheredEvent> events;
  events.reserve(batch.events());
  std::vector<std::vector<LiveFeature>> features;
  std::vector<uint32_t> event_of;  // For each token of a tile.
  for (const Tile& tile : batch.tiles()) {
    features.resize(tile.events());
    event_of.clear();
    for (uint32_t event = 0; event < tile.events(); ++event) {
      features[event].clear();
      event_of.resize(tile.starts[event + 1], event);
    }
    for (const Triplet& triplet : tile.triplets) {
      const uint32_t slot = table.slots[triplet.channel];
      if (slot == EmbeddingTable::kPruned) continue;
      const uint32_t event = event_of[triplet.token];
      features[event].push_back({slot, triplet.token - tile.starts[event], triplet.value});
    }
    for (size_t event = 0; event < tile.events(); ++event) {
      events.push_back(MergeFeatures(features[event], tile.starts[event + 1] - tile.starts[event]));
    }
  }
  return events;
}

BatchShape BatchShape::Of(std::span<const GatheredEvent* const> events) {
  BatchShape shape;
  for (const GatheredEvent* event : events) shape = shape.With(*event, events.size());
  return shape;
}

size_t BatchShape::MostBytes() {
  size_t most = 0;
  for (const int64_t count : kEventCounts) {
    most = std::max(most, BatchShape{count, kTokenCounts.back(), kMaxSlabsInBatch / count}.bytes());
  }
  return most;
}

BatchShape BatchShape::With(const GatheredEvent& event, size_t count) const {
  return {.events = PadTo(kEventCounts, static_cast<int64_t>(count)),
          .tokens = std::max(tokens, PadTo(kTokenCounts, event.tokens)),
          .slabs = std::max(slabs, (std::ssize(event.rows) + kRowsPerSlab - 1) / kRowsPerSlab)};
}

size_t BatchShape::mask() const { return kClsIds + PieceBytes(events * sizeof(int32_t)); }

size_t BatchShape::slab_ids(int64_t slab) const {
  const size_t slab_bytes = PieceBytes(events * kRowsPerSlab * sizeof(int32_t)) +
                            PieceBytes(events * tokens * kRowsPerSlab * sizeof(Half));
  return mask() + PieceBytes(events * tokens * sizeof(Half)) + slab * slab_bytes;
}

size_t BatchShape::slab_values(int64_t slab) const {
  return slab_ids(slab) + PieceBytes(events * kRowsPerSlab * sizeof(int32_t));
}

void PackBatch(std::span<const GatheredEvent* const> events, const BatchShape& shape,
               std::byte* buffer) {
  // Padding is the row kPruned with the value 0.
  static_assert(EmbeddingTable::kPruned == 0);
  std::memset(buffer, 0, shape.bytes());
  const GatheredEvent padding;
  for (int64_t index = 0; index < shape.events; ++index) {
    const GatheredEvent& event = index < std::ssize(events) ? *events[index] : padding;
    const int64_t first_token = index * shape.tokens;
    PutAt(buffer + BatchShape::kClsIds, index, static_cast<int32_t>(first_token));
    for (int64_t token = event.tokens; token < shape.tokens; ++token) {
      PutAt(buffer + shape.mask(), first_token + token, ToHalf(kMaskedScore));
    }
    for (int64_t row = 0; row < std::ssize(event.rows); ++row) {
      PutAt(buffer + shape.slab_ids(row / kRowsPerSlab), index * kRowsPerSlab + row % kRowsPerSlab,
            event.rows[row]);
    }
    for (const auto& [row, token, value] : event.values) {
      PutAt(buffer + shape.slab_values(row / kRowsPerSlab),
            (first_token + token) * kRowsPerSlab + row % kRowsPerSlab, value);
    }
  }
}

}  // namespace sparsecore::ascend
