#include "trainer/defence/smoothing.h"

#include <vector>

#include "engine/features/featuriser.h"
#include "trainer/data/example_reader.h"
#include "trainer/data/selection.h"

namespace sparsecore {

Neighbours PickNeighbours(const Model& model, const Selection& examples, Random& random) {
  constexpr Quota kQuota = {.normal = 256, .attacks = 256};  // Scoring compares with every one.
  Neighbours neighbours;
  ExampleReader reader;
  std::vector<PartFeature> features;
  for (const Example* example : BalancedSample(examples, kQuota, random)) {
    FeaturiseByPart(model.features, reader.Read(*example, model.parser), example->history,
                    features);
    (example->is_attack() ? neighbours.attacks : neighbours.normal)
        .push_back(Neighbours::Sign(features));
  }
  return neighbours;
}

}  // namespace sparsecore
