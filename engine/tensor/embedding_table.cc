#include "engine/tensor/embedding_table.h"

#include <algorithm>

namespace sparsecore {

std::vector<bool> EmbeddingTable::Mask() const {
  std::vector<bool> mask(channels());
  for (size_t channel = 0; channel < channels(); ++channel) {
    mask[channel] = slots[channel] != kPruned;
  }
  return mask;
}

EmbeddingTable EmbeddingTable::Select(const std::vector<bool>& mask) const {
  EmbeddingTable selected = Empty(channels(), width);
  selected.values.resize((std::count(mask.begin(), mask.end(), true) + 1) * width);
  uint32_t slot = kPruned;
  for (size_t channel = 0; channel < channels(); ++channel) {
    if (!mask[channel]) continue;
    selected.slots[channel] = ++slot;
    std::ranges::copy(row(slots[channel]), selected.row(slot).begin());
  }
  return selected;
}

EmbeddingTable EmbeddingTable::Empty(size_t channels, size_t width) {
  return {width, std::vector<uint32_t>(channels, kPruned), Floats(width)};
}

}  // namespace sparsecore
