#ifndef SPARSECORE_ENGINE_TENSOR_EMBEDDING_TABLE_H_
#define SPARSECORE_ENGINE_TENSOR_EMBEDDING_TABLE_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/tensor/panel.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// Numbers the live channels from 1, in their order, and gives the others 0. It counts bits instead
// of listing the numbers, so that it stays in the nearest cache.
class SlotMap {
 public:
  SlotMap() = default;
  explicit SlotMap(const std::vector<bool>& live);

  [[gnu::always_inline]] uint32_t operator[](size_t channel) const {
    const Word word = words_[channel / 32];
    const uint32_t up_to_it = word.live << (31 - channel % 32);
    return (word.live_before + static_cast<uint32_t>(std::popcount(up_to_it))) * (up_to_it >> 31);
  }
  size_t size() const { return size_; }

  bool operator==(const SlotMap&) const = default;

 private:
  struct Word {
    uint32_t live = 0;  // A bit for each channel.
    uint32_t live_before = 0;

    bool operator==(const Word&) const = default;
  };

  std::vector<Word> words_;
  size_t size_ = 0;
};

// A row of weights for each hashed feature channel, of which only the live ones are stored.
struct EmbeddingTable {
  // The slot of every pruned channel. It holds zeros, and so serves as padding too.
  static constexpr uint32_t kPruned = 0;

  size_t width = 0;  // A multiple of kMaxLanes.
  SlotMap slots;     // For each channel.
  Floats values;     // `width` for each slot.

  size_t channels() const { return slots.size(); }
  size_t live_rows() const { return values.size() / width - 1; }

  std::span<const float> row(uint32_t slot) const { return {&values[slot * width], width}; }
  std::span<float> row(uint32_t slot) { return {&values[slot * width], width}; }

  // Which channels are live.
  std::vector<bool> Mask() const;

  // A copy with exactly the rows of `mask`. Those that this table lacks are zero.
  EmbeddingTable Select(const std::vector<bool>& mask) const;

  // A table with no live row.
  static EmbeddingTable Empty(size_t channels, size_t width);

  bool operator==(const EmbeddingTable&) const = default;
};

// A tile's live features in a fixed shape, for back ends that want one. Both arrays are
// [tokens x per_token]. Padding has the slot EmbeddingTable::kPruned and the value 0.
struct GatheredTile {
  size_t per_token = 0;
  std::vector<uint32_t> slots;
  std::vector<float> values;
};

// Drops the features whose rows are pruned and packs the rest. `per_token` is the least power of
// two that loses nothing, so that a device meets few shapes.
GatheredTile ConditionalGather(const Tile& tile, const EmbeddingTable& table);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_TENSOR_EMBEDDING_TABLE_H_
