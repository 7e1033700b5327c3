#ifndef SPARSECORE_TRAINER_DEFENCE_SMOOTHING_H_
#define SPARSECORE_TRAINER_DEFENCE_SMOOTHING_H_

#include "engine/base/random.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"

namespace sparsecore {

// A sample of `examples`, balanced across attacks, for `model` to smooth its scores toward.
Neighbours PickNeighbours(const Model& model, const Selection& examples, Random& random);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DEFENCE_SMOOTHING_H_
