#include "trainer/sparsify/pruning.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace sparsecore {
namespace {

// A row's or block's squared norm, and its place in the mask, which also breaks ties.
using RankedUnit = std::pair<float, uint32_t>;

RankedUnit Rank(std::span<const float> values, size_t place) {
  return {std::inner_product(values.begin(), values.end(), values.begin(), 0.0F), place};
}

void MarkLargest(std::vector<RankedUnit> candidates, size_t count, std::vector<bool>& mask) {
  const auto end = candidates.begin() + std::min<ptrdiff_t>(count, std::ssize(candidates));
  std::nth_element(candidates.begin(), end, candidates.end(), std::greater());
  for (auto it = candidates.begin(); it != end; ++it) mask[it->second] = true;
}

}  // namespace

Budget BudgetFor(const Shape& shape, const SparsityTargets& targets, double level) {
  const std::vector<MatrixSpec> specs = shape.Matrices();
  const auto size_of = [](const MatrixSpec& spec) {
    return static_cast<double>(spec.outputs * spec.inputs);
  };
  const auto embedding = static_cast<double>(shape.channels * shape.embedding_width);
  const double head = size_of(specs.back()) + static_cast<double>(shape.head_width);
  double encoder = 0;
  for (size_t i = 0; i < shape.head_index(); ++i) encoder += size_of(specs[i]);

  const double encoder_target =
      std::max(targets.encoder, (targets.overall * (embedding + encoder + head) -
                                 targets.embedding * embedding - targets.head * head) /
                                    encoder);
  // The readout is never pruned, so the hidden layer gives up the whole head's share.
  const double hidden_target = targets.head * head / size_of(specs.back());

  const auto keep = [level](size_t all, double target) {
    return all -
           static_cast<size_t>(std::ceil(static_cast<double>(all) * std::min(target * level, 1.0)));
  };
  Budget budget{.rows = keep(shape.channels, targets.embedding)};
  for (const MatrixSpec& spec : specs) {
    budget.blocks.push_back(keep(spec.outputs / kBlockHeight * spec.inputs,
                                 &spec == &specs.back() ? hidden_target : encoder_target));
  }
  return budget;
}

Mask KeepLargest(const Weights& weights, const Budget& budget) {
  Mask mask = Mask::Filled(weights.shape, false);

  const EmbeddingTable& table = weights.embedding;
  std::vector<RankedUnit> rows;
  for (size_t channel = 0; channel < table.channels(); ++channel) {
    const uint32_t slot = table.slots[channel];
    if (slot != EmbeddingTable::kPruned) rows.push_back(Rank(table.row(slot), channel));
  }
  MarkLargest(std::move(rows), budget.rows, mask.rows);

  for (size_t i = 0; i < weights.matrices.size(); ++i) {
    const BlockMatrix& matrix = weights.matrices[i];
    std::vector<RankedUnit> blocks;
    for (size_t band = 0; band < matrix.bands(); ++band) {
      for (size_t block = matrix.starts[band]; block < matrix.starts[band + 1]; ++block) {
        blocks.push_back(Rank({&matrix.values[block * kBlockHeight], kBlockHeight},
                              band * matrix.inputs + matrix.block_inputs[block]));
      }
    }
    MarkLargest(std::move(blocks), budget.blocks[i], mask.blocks[i]);
  }
  return mask;
}

}  // namespace sparsecore
