#ifndef SPARSECORE_TRAINER_SPARSIFY_PRUNING_H_
#define SPARSECORE_TRAINER_SPARSIFY_PRUNING_H_

#include <cstddef>
#include <vector>

#include "engine/base/random.h"
#include "engine/model/weights.h"

namespace sparsecore {

// The least share of weights to prune. Higher is faster and smaller, and may cost accuracy.
struct SparsityTargets {
  double embedding = 0.95;
  double encoder = 0.85;  // Raised where `overall` needs it.
  double head = 0.70;
  double overall = 0.903;
};

// The most rows, and blocks of each matrix, that may be live.
struct Budget {
  size_t rows = 0;
  std::vector<size_t> blocks;
};

// At `level` 0 everything fits; at 1 the targets are met.
Budget BudgetFor(const Shape& shape, const SparsityTargets& targets, double level = 1);

// Of the rows and blocks that `weights` stores, those of greatest magnitude that fit the budget.
Mask KeepLargest(const Weights& weights, const Budget& budget);

// `mask` with further blocks, chosen at random: in each matrix, `share` of its budget, or all that
// are left.
Mask WithRandomBlocks(Mask mask, const Budget& budget, double share, Random& random);

// As KeepLargest(), but the blocks lie in as few heads and hidden channels as can hold the budget,
// so that a device that only multiplies dense tiles can drop the rest. Channels are kept 16 at a
// time, since such a device pads them to that anyway.
//
// What is dead in `live` comes back only if the budget has room beyond all that is not: a dead
// unit's weights get no useful gradient, so their magnitude says nothing.
Mask KeepWholeUnits(const Weights& trained, const Weights& live, const Budget& budget);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_SPARSIFY_PRUNING_H_
