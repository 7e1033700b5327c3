#include "engine/features/featuriser.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "engine/base/hash.h"
#include "engine/features/feature_walk.h"
#include "engine/features/forest_inputs.h"

namespace sparsecore {
namespace {

struct ByToken {
  using Item = Triplet;
  TripletTensor& batch;

  void Begin(size_t tokens) { batch.AddEvent(tokens); }
  void Part(uint32_t /*part*/) {}
  uint32_t Owner(size_t token) const { return batch.event_start() + static_cast<uint32_t>(token); }
  void Append(std::span<const Item> items) { batch.Append(items); }
};

struct ByPart {
  using Item = PartFeature;
  std::vector<PartFeature>& features;
  uint32_t current = 0;

  void Begin(size_t /*tokens*/) { features.clear(); }
  void Part(uint32_t part) { current = part; }
  uint32_t Owner(size_t /*token*/) const { return current; }
  void Append(std::span<const Item> items) {
    features.insert(features.end(), items.begin(), items.end());
  }
};

// The last knot that is at most `value`. The search takes no branch, as none could be predicted.
size_t KnotBelow(std::span<const double> knots, double value) {
  size_t below = 0;
  for (size_t left = knots.size(); left > 1; left -= left / 2) {
    below += knots[below + left / 2] <= value ? left / 2 : 0;
  }
  return below;
}

// Hashes features to channels, and passes them on to one of the two above. It gathers them first,
// so that a feature that may be absent costs no branch.
template <typename Output>
class ChannelSink : public Output {
 public:
  ChannelSink(const FeatureSpace& space, Output output) : Output(output), space_(space) {}
  ~ChannelSink() { Flush(); }

  [[gnu::always_inline]] void Flag(size_t token, uint64_t feature, float weight) {
    MakeRoom();
    Put(this->Owner(token), feature, weight);
  }

  void Value(size_t token, uint64_t kind, uint64_t value, float weight) {
    const uint64_t feature = Combine(kind, value);
    Flag(token, feature, weight);
    Put(this->Owner(token), Combine(kind, Facet::kRare), weight, !space_.common.contains(feature));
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

    const size_t below = KnotBelow(knots, value);
    auto position = static_cast<float>(below);
    if (value > knots[below]) {
      position += static_cast<float>((value - knots[below]) / (knots[below + 1] - knots[below]));
    }
    MakeRoom();
    const uint32_t owner = this->Owner(token);
    if (knots.size() > 1) Share<1>(owner, quantity, position, 1);
    if (knots.size() > 4) Share<4>(owner, quantity, position, 1);
    if (knots.size() > 16) Share<16>(owner, quantity, position, 1);
  }

  // It goes to the CLS token, shared between evenly spaced knots at two resolutions.
  void ForestLogit(float logit) {
    constexpr float kFurthest = 12;
    constexpr float kWeight = 2;
    const float position = std::clamp(logit, -kFurthest, kFurthest) + kFurthest;
    MakeRoom();
    Share<1>(this->Owner(0), Combine(0, Facet::kForest), position, kWeight);
    Share<4>(this->Owner(0), Combine(0, Facet::kForest), position, kWeight);
  }

 private:
  static constexpr size_t kGathered = 128;
  static constexpr size_t kMostAtOnce = 6;  // Between two calls of MakeRoom().

  [[gnu::noinline]] void Flush() { this->Append({gathered_.data(), std::exchange(size_, 0)}); }
  [[gnu::always_inline]] void MakeRoom() {
    if (size_ > kGathered - kMostAtOnce) Flush();
  }
  [[gnu::always_inline]] void Put(uint32_t owner, uint64_t feature, float weight,
                                  bool is_present = true) {
    gathered_[size_] = {owner, static_cast<uint32_t>((feature >> 32) * channels_ >> 32), weight};
    size_ += is_present ? 1 : 0;
  }

  template <uint32_t kSpacing>
  [[gnu::always_inline]] void Share(uint32_t owner, uint64_t quantity, float position,
                                    float weight) {
    const float scaled = position / kSpacing;
    const auto knot = static_cast<uint32_t>(scaled);
    const float share = scaled - static_cast<float>(knot);
    const uint64_t scale = Combine(quantity, Facet::kKnot, kSpacing);
    Put(owner, Combine(scale, knot), weight * (1 - share));
    Put(owner, Combine(scale, knot + 1), weight * share, share > 0);
  }

  // For a value unlike any in training. It has rows of its own, which a new attack can revive.
  void Magnitude(size_t token, uint64_t quantity, double value) {
    const int exponent = value == 0 ? -2000 : std::ilogb(value);
    const uint64_t side = Combine(quantity, Facet::kMagnitude, value < 0);
    Flag(token, side, 1);
    Flag(token, Combine(side, exponent), 1);
  }

  const FeatureSpace& space_;
  const size_t channels_ = space_.channels;
  std::array<typename Output::Item, kGathered> gathered_;
  size_t size_ = 0;
};

// Lets two sinks listen to one walk.
template <typename First, typename Second>
struct BothSinks {
  First& first;
  Second& second;

  void Begin(size_t tokens) {
    first.Begin(tokens);
    second.Begin(tokens);
  }
  void Part(uint32_t part) {
    first.Part(part);
    second.Part(part);
  }
  void Flag(size_t token, uint64_t feature, float weight) {
    first.Flag(token, feature, weight);
    second.Flag(token, feature, weight);
  }
  void Value(size_t token, uint64_t kind, uint64_t value, float weight) {
    first.Value(token, kind, value, weight);
    second.Value(token, kind, value, weight);
  }
  void Measure(size_t token, uint64_t quantity, double value) {
    first.Measure(token, quantity, value);
    second.Measure(token, quantity, value);
  }
};

}  // namespace

void Featurise(const FeatureSpace& space, const TokenisedEvent& tokenised, const Snapshot& snapshot,
               TripletTensor& batch) {
  const ForestLogits logits =
      FeaturiseAndAskForests(space, space.forest, tokenised, snapshot, batch);
  if (const std::optional<float> logit = logits.Joined()) AddForestLogit(space, *logit, batch);
}

ForestLogits FeaturiseAndAskForests(const FeatureSpace& space, const Forest& base,
                                    const TokenisedEvent& tokenised, const Snapshot& snapshot,
                                    TripletTensor& batch) {
  ChannelSink channels(space, ByToken{batch});
  if ((base.empty() && space.lesson_forest.empty()) || !SuitsAForest(tokenised)) {
    FeatureWalk(space, tokenised, snapshot, channels).Run();
    return {};
  }
  ForestQuery of_base(base);
  ForestQuery of_lessons(space.lesson_forest);
  const auto note = [&](uint64_t feature, float value) {
    of_base.Note(feature, value);
    of_lessons.Note(feature, value);
  };
  ForestSink<decltype(note)> forests{space, note};
  BothSinks<decltype(channels), decltype(forests)> both{channels, forests};
  FeatureWalk(space, tokenised, snapshot, both).Run();
  return {of_base.Logit(), of_lessons.Logit()};
}

void AddForestLogit(const FeatureSpace& space, float logit, TripletTensor& batch) {
  ChannelSink(space, ByToken{batch}).ForestLogit(logit);
}

void FeaturiseByPart(const FeatureSpace& space, const TokenisedEvent& tokenised,
                     const Snapshot& snapshot, std::vector<PartFeature>& features) {
  ChannelSink sink(space, ByPart{features});
  FeatureWalk(space, tokenised, snapshot, sink).Run();
}

}  // namespace sparsecore
