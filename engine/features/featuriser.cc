#include "engine/features/featuriser.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/base/hash.h"
#include "engine/features/feature_walk.h"

namespace sparsecore {
namespace {

class TripletSink {
 public:
  TripletSink(const FeatureSpace& space, TripletTensor& batch) : space_(space), batch_(batch) {}

  void Begin(size_t tokens) { batch_.AddEvent(tokens); }

  void Flag(size_t token, uint64_t feature, float weight) {
    batch_.Add(token, static_cast<uint32_t>((feature >> 32) * space_.channels >> 32), weight);
  }

  void Value(size_t token, uint64_t kind, uint64_t value) {
    const uint64_t feature = Combine(kind, value);
    Flag(token, feature, 1);
    if (!space_.common.contains(feature)) Flag(token, Combine(kind, Facet::kRare), 1);
  }

  // Shares the value between its two nearest knots, at up to three resolutions: the coarse ones
  // generalise and the fine one discriminates.
  void Measure(size_t token, uint64_t quantity, double value) {
    const auto found = space_.knots.find(quantity);
    if (found == space_.knots.end()) return Magnitude(token, quantity, value);
    const std::vector<double>& knots = found->second;
    if (value < knots.front() || value > knots.back()) {
      Magnitude(token, quantity, value);
      value = std::clamp(value, knots.front(), knots.back());
    }

    const size_t below = std::ranges::upper_bound(knots, value) - knots.begin() - 1;
    auto position = static_cast<float>(below);
    if (value > knots[below]) {
      position += static_cast<float>((value - knots[below]) / (knots[below + 1] - knots[below]));
    }
    for (size_t spacing = 1; spacing <= 16 && spacing < knots.size(); spacing *= 4) {
      const float scaled = position / static_cast<float>(spacing);
      const auto knot = static_cast<uint32_t>(scaled);
      const float share = scaled - static_cast<float>(knot);
      const uint64_t scale = Combine(quantity, Facet::kKnot, spacing);
      Flag(token, Combine(scale, knot), 1 - share);
      if (share > 0) Flag(token, Combine(scale, knot + 1), share);
    }
  }

 private:
  // For a value unlike any in training. It has rows of its own, which a new attack can revive.
  void Magnitude(size_t token, uint64_t quantity, double value) {
    const int exponent = value == 0 ? -2000 : std::ilogb(value);
    const uint64_t side = Combine(quantity, Facet::kMagnitude, value < 0);
    Flag(token, side, 1);
    Flag(token, Combine(side, exponent), 1);
  }

  const FeatureSpace& space_;
  TripletTensor& batch_;
};

}  // namespace

void Featurise(const FeatureSpace& space, const Digest& digest, const Snapshot& snapshot,
               TripletTensor& batch) {
  TripletSink sink(space, batch);
  FeatureWalk(space, digest, snapshot, sink).Run();
}

}  // namespace sparsecore
