#ifndef SPARSECORE_ENGINE_FEATURES_FOREST_INPUTS_H_
#define SPARSECORE_ENGINE_FEATURES_FOREST_INPUTS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/features/feature_walk.h"
#include "engine/features/featuriser.h"
#include "engine/features/forest.h"
#include "engine/features/snapshot.h"
#include "engine/features/tokenised_event.h"

namespace sparsecore {

// A number, or a flag with the value 1, before it is hashed.
struct ForestInput {
  uint64_t feature = 0;
  float value = 0;
};

// A sink of FeatureWalk that passes all that a forest may test on to note(feature, value).
template <typename Note>
struct ForestSink {
  const FeatureSpace& space;
  Note note;

  void Begin(size_t /*tokens*/) {}
  void Part(uint32_t /*part*/) {}
  void Flag(size_t /*token*/, uint64_t feature, float /*weight*/) { note(feature, 1); }
  void Value(size_t /*token*/, uint64_t kind, uint64_t value, float /*weight*/) {
    const uint64_t feature = Combine(kind, value);
    note(space.common.contains(feature) ? feature : Combine(kind, Facet::kRare), 1);
  }
  void Measure(size_t /*token*/, uint64_t quantity, double value) {
    constexpr double kLargest = 1e37;
    note(quantity, static_cast<float>(std::clamp(value, -kLargest, kLargest)));
  }
};

// One event's values of a forest's inputs. Of a repeated input, the highest value counts.
class ForestQuery {
 public:
  explicit ForestQuery(const Forest& forest) : forest_(forest) {
    std::fill_n(values_.begin(), forest.inputs.size(), Forest::kMissing);
  }

  void Note(uint64_t feature, float value) {
    if (forest_.empty()) return;
    const auto input = forest_.inputs.find(feature);
    if (input == forest_.inputs.end()) return;
    values_[input->second] = std::max(values_[input->second], value);
  }
  // Unset if the forest is empty.
  std::optional<float> Logit() const {
    if (forest_.empty()) return std::nullopt;
    return forest_.Logit(std::span(values_).first(forest_.inputs.size()));
  }

 private:
  const Forest& forest_;
  std::array<float, Forest::kMaxInputs> values_;
};

// Whether the event has numbers to cut and cross. On plain text, trees only cost time.
bool SuitsAForest(const TokenisedEvent& tokenised);

// Overwrites `inputs` with all that a forest may test.
void ListForestInputs(const FeatureSpace& space, const TokenisedEvent& tokenised,
                      const Snapshot& snapshot, std::vector<ForestInput>& inputs);

// The forest's logit, unless it is empty or the event does not suit it.
std::optional<float> AskForest(const Forest& forest, const FeatureSpace& space,
                               const TokenisedEvent& tokenised, const Snapshot& snapshot);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_FOREST_INPUTS_H_
