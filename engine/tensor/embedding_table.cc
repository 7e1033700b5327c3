#include "engine/tensor/embedding_table.h"

#include <algorithm>
#include <bit>

namespace sparsecore {

SlotMap::SlotMap(const std::vector<bool>& live) : size_(live.size()) {
  for (uint32_t channel = 0, count = 0; channel < size_; ++channel) {
    if (channel % 32 == 0) words_.push_back({.live_before = count});
    if (!live[channel]) continue;
    words_.back().live |= 1U << channel % 32;
    ++count;
  }
}

std::vector<bool> EmbeddingTable::Mask() const {
  std::vector<bool> mask(channels());
  for (size_t channel = 0; channel < channels(); ++channel) {
    mask[channel] = slots[channel] != kPruned;
  }
  return mask;
}

EmbeddingTable EmbeddingTable::Select(const std::vector<bool>& mask) const {
  EmbeddingTable selected = {width, SlotMap(mask)};
  selected.values.resize((std::count(mask.begin(), mask.end(), true) + 1) * width);
  uint32_t slot = kPruned;
  for (size_t channel = 0; channel < channels(); ++channel) {
    if (!mask[channel]) continue;
    std::ranges::copy(row(slots[channel]), selected.row(++slot).begin());
  }
  return selected;
}

EmbeddingTable EmbeddingTable::Empty(size_t channels, size_t width) {
  return {width, SlotMap(std::vector<bool>(channels)), Floats(width)};
}

GatheredTile ConditionalGather(const Tile& tile, const EmbeddingTable& table) {
  std::vector<size_t> counts(tile.tokens());
  size_t most = 0;
  for (const Triplet& triplet : tile.triplets) {
    if (table.slots[triplet.channel] == EmbeddingTable::kPruned) continue;
    most = std::max(most, ++counts[triplet.token]);
  }

  GatheredTile gathered{.per_token = std::bit_ceil(most)};
  gathered.slots.assign(tile.tokens() * gathered.per_token, EmbeddingTable::kPruned);
  gathered.values.assign(gathered.slots.size(), 0);
  std::ranges::fill(counts, 0);
  for (const Triplet& triplet : tile.triplets) {
    const uint32_t slot = table.slots[triplet.channel];
    if (slot == EmbeddingTable::kPruned) continue;
    const size_t position = triplet.token * gathered.per_token + counts[triplet.token]++;
    gathered.slots[position] = slot;
    gathered.values[position] = triplet.value;
  }
  return gathered;
}

}  // namespace sparsecore
