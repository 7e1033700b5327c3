#include "engine/tensor/conditional_gather.h"

#include <algorithm>
#include <bit>

namespace sparsecore {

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
