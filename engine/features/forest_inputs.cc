#include "engine/features/forest_inputs.h"

#include <algorithm>
#include <array>
#include <span>

#include "engine/base/hash.h"
#include "engine/features/feature_walk.h"

namespace sparsecore {
namespace {

template <typename Note>
void ForEachForestInput(const FeatureSpace& space, const TokenisedEvent& tokenised,
                        const Snapshot& snapshot, Note note) {
  ForestSink<Note> sink{space, note};
  FeatureWalk(space, tokenised, snapshot, sink).Run();
}

}  // namespace

bool SuitsAForest(const TokenisedEvent& tokenised) {
  constexpr ptrdiff_t kLeastNumbers = 2;
  return std::ranges::count(tokenised.fields(), TokenisedField::Kind::kNumber,
                            &TokenisedField::kind) >= kLeastNumbers;
}

void ListForestInputs(const FeatureSpace& space, const TokenisedEvent& tokenised,
                      const Snapshot& snapshot, std::vector<ForestInput>& inputs) {
  inputs.clear();
  ForEachForestInput(space, tokenised, snapshot, [&](uint64_t feature, float value) {
    inputs.push_back({feature, value});
  });
}

std::optional<float> AskForest(const Forest& forest, const FeatureSpace& space,
                               const TokenisedEvent& tokenised, const Snapshot& snapshot) {
  if (forest.empty() || !SuitsAForest(tokenised)) return std::nullopt;
  ForestQuery query(forest);
  ForEachForestInput(space, tokenised, snapshot,
                     [&](uint64_t feature, float value) { query.Note(feature, value); });
  return query.Logit();
}

}  // namespace sparsecore
