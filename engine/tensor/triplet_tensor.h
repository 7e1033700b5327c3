#ifndef SPARSECORE_ENGINE_TENSOR_TRIPLET_TENSOR_H_
#define SPARSECORE_ENGINE_TENSOR_TRIPLET_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sparsecore {

inline constexpr size_t kMaxTokens = 32;  // Of one event, CLS included.
inline constexpr size_t kChannelsPerGroup = 128;

// One non-zero of a [tokens x channels] matrix.
struct Triplet {
  uint32_t token = 0;  // Counted through its tile.
  uint32_t channel = 0;
  float value = 0;

  bool operator==(const Triplet&) const = default;
};

// Events that go through the network together: few enough for their activations to stay in cache,
// and enough for their CLS tokens to fill a vector. Their tokens lie side by side, unpadded.
struct Tile {
  static constexpr size_t kMaxEvents = 16;

  std::vector<Triplet> triplets;
  std::vector<uint32_t> starts{0};  // Each event's first token, its CLS; then the number of tokens.

  size_t events() const { return starts.size() - 1; }
  size_t tokens() const { return starts.back(); }
};

// A batch of featurised events, each with its own number of tokens and of non-zeros. It is never
// made dense. Reset() keeps the memory.
class TripletTensor {
 public:
  void Reset(size_t channels);

  // `tokens` is 1 to kMaxTokens.
  void AddEvent(size_t tokens);

  // Adds to a token of the latest event. Values at one position add up.
  void Add(size_t token, uint32_t channel, float value) {
    const Triplet triplet = {event_start_ + static_cast<uint32_t>(token), channel, value};
    Append({&triplet, 1});
  }
  // The same for many, whose tokens count from the tile's first: the event's is event_start().
  void Append(std::span<const Triplet> triplets) {
    std::vector<Triplet>& all = tiles_[used_tiles_ - 1].triplets;
    all.insert(all.end(), triplets.begin(), triplets.end());
  }
  uint32_t event_start() const { return event_start_; }

  // Orders each tile's triplets by groups of kChannelsPerGroup channels, so that threads can share
  // out the embedding's gradient. The sort is stable. The forward pass is quicker without it,
  // because it sums a token's triplets in registers for as long as they come together.
  void Group();

  size_t events() const { return events_; }
  size_t channels() const { return channels_; }
  std::span<const Tile> tiles() const { return {tiles_.data(), used_tiles_}; }
  std::span<Tile> tiles() { return {tiles_.data(), used_tiles_}; }

 private:
  std::vector<Tile> tiles_;
  size_t used_tiles_ = 0;
  size_t events_ = 0;
  size_t channels_ = 0;
  uint32_t event_start_ = 0;
  std::vector<uint32_t> group_starts_;  // Scratch for Group(), as is the next.
  std::vector<Triplet> sorted_;
};

inline std::vector<const Tile*> AddressesOf(std::span<const Tile> tiles) {
  std::vector<const Tile*> addresses;
  for (const Tile& tile : tiles) addresses.push_back(&tile);
  return addresses;
}

// The triplets of a grouped tile whose channels are in groups [first, end).
std::span<const Triplet> TripletsInGroups(const Tile& tile, size_t first, size_t end);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_TENSOR_TRIPLET_TENSOR_H_
