#ifndef SPARSECORE_TRAINER_SPARSIFY_STRUCTURED_PRUNING_H_
#define SPARSECORE_TRAINER_SPARSIFY_STRUCTURED_PRUNING_H_

#include "engine/model/weights.h"
#include "trainer/sparsify/pruning.h"

namespace sparsecore {

// As KeepLargest(), but the blocks lie in as few heads and hidden channels as can hold the budget,
// so that a device that only multiplies dense tiles can drop the rest. Channels are kept 16 at a
// time, since such a device pads them to that anyway.
//
// What is dead in `live` comes back only if the budget has room beyond all that is not: a dead
// unit's weights get no useful gradient, so their magnitude says nothing.
Mask KeepWholeUnits(const Weights& trained, const Weights& live, const Budget& budget);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_SPARSIFY_STRUCTURED_PRUNING_H_
