#include "engine/tensor/triplet_tensor.h"

#include <algorithm>
#include <numeric>

namespace sparsecore {
namespace {

size_t GroupOf(const Triplet& triplet) { return triplet.channel / kChannelsPerGroup; }

}  // namespace

void TripletTensor::Reset(size_t channels) {
  channels_ = channels;
  used_tiles_ = 0;
  events_ = 0;
}

void TripletTensor::AddEvent(size_t tokens) {
  if (events_++ % Tile::kMaxEvents == 0) {
    if (used_tiles_ == tiles_.size()) tiles_.emplace_back();
    Tile& fresh = tiles_[used_tiles_++];
    fresh.triplets.clear();
    fresh.starts.resize(1);
  }
  Tile& tile = tiles_[used_tiles_ - 1];
  event_start_ = tile.starts.back();
  tile.starts.push_back(event_start_ + static_cast<uint32_t>(tokens));
}

void TripletTensor::Group() {
  for (Tile& tile : tiles()) {
    group_starts_.assign(channels_ / kChannelsPerGroup + 2, 0);
    for (const Triplet& triplet : tile.triplets) ++group_starts_[GroupOf(triplet) + 1];
    std::partial_sum(group_starts_.begin(), group_starts_.end(), group_starts_.begin());
    sorted_.resize(tile.triplets.size());
    for (const Triplet& triplet : tile.triplets) {
      sorted_[group_starts_[GroupOf(triplet)]++] = triplet;
    }
    tile.triplets.swap(sorted_);
  }
}

std::span<const Triplet> TripletsInGroups(const Tile& tile, size_t first, size_t end) {
  return {std::ranges::lower_bound(tile.triplets, first, {}, GroupOf),
          std::ranges::lower_bound(tile.triplets, end, {}, GroupOf)};
}

}  // namespace sparsecore
