#include "trainer/sparsify/pruning.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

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

constexpr size_t kBandsPerTile = 16 / kBlockHeight;

// Heads, or bands of hidden channels: equal runs of the channels that one matrix writes and the
// next one reads.
struct UnitGroup {
  size_t units = 0;
  size_t height = 0;    // Channels in a unit.
  size_t multiple = 1;  // Units are kept so many at a time.
  size_t writer = 0;
  size_t reader = 0;  // Past the last matrix, it is the readout.

  // A head's queries, keys and values lie a whole width apart.
  size_t UnitOf(size_t channel) const { return channel / height % units; }
};

std::vector<UnitGroup> UnitGroups(const Shape& shape) {
  std::vector<UnitGroup> groups;
  for (size_t layer = 0; layer < shape.layers; ++layer) {
    groups.push_back({shape.heads, shape.width / shape.heads, 1,
                      shape.IndexOf(layer, Product::kQkv), shape.IndexOf(layer, Product::kMix)});
    groups.push_back({shape.feed_forward / kBlockHeight, kBlockHeight, kBandsPerTile,
                      shape.IndexOf(layer, Product::kExpand),
                      shape.IndexOf(layer, Product::kContract)});
  }
  groups.push_back({shape.head_width / kBlockHeight, kBlockHeight, kBandsPerTile,
                    shape.head_index(), shape.head_index() + 1});
  return groups;
}

// Calls visit(first output, input, squared norm) for each live block.
template <typename Visit>
void ForEachBlockNorm(const BlockMatrix& matrix, const Visit& visit) {
  for (size_t band = 0; band < matrix.bands(); ++band) {
    for (size_t block = matrix.starts[band]; block < matrix.starts[band + 1]; ++block) {
      const float* values = &matrix.values[block * kBlockHeight];
      visit(band * kBlockHeight, matrix.block_inputs[block],
            std::inner_product(values, values + kBlockHeight, values, 0.0));
    }
  }
}

// A unit matters only if it is both written and read, so its two magnitudes multiply.
std::vector<double> UnitStrengths(const Weights& weights, const UnitGroup& group) {
  std::vector<double> written(group.units);
  std::vector<double> read(group.units);
  ForEachBlockNorm(weights.matrices[group.writer], [&](size_t output, size_t, double norm) {
    written[group.UnitOf(output)] += norm;
  });
  if (group.reader < weights.matrices.size()) {
    ForEachBlockNorm(weights.matrices[group.reader],
                     [&](size_t, size_t input, double norm) { read[group.UnitOf(input)] += norm; });
  } else {
    for (size_t channel = 0; channel < weights.shape.head_width; ++channel) {
      read[group.UnitOf(channel)] += weights.readout[channel] * weights.readout[channel];
    }
  }
  for (size_t unit = 0; unit < group.units; ++unit) written[unit] *= read[unit];
  return written;
}

std::vector<bool> UnitsToKeep(const Weights& trained, const Weights& live, const UnitGroup& group,
                              size_t blocks) {
  const size_t blocks_per_step =
      trained.matrices[group.writer].capacity() / group.units * group.multiple;
  const size_t count = (blocks + blocks_per_step - 1) / blocks_per_step * group.multiple;

  const std::vector<double> now = UnitStrengths(live, group);
  const std::vector<double> strengths = UnitStrengths(trained, group);
  std::vector<size_t> order(group.units);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](size_t unit) { return std::tuple(now[unit] > 0, strengths[unit], unit); });
  std::vector<bool> kept(group.units);
  for (const size_t unit : std::span(order).first(std::min(count, group.units))) kept[unit] = true;
  return kept;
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

Mask WithRandomBlocks(Mask mask, const Budget& budget, double share, Random& random) {
  for (size_t i = 0; i < mask.blocks.size(); ++i) {
    std::vector<bool>& blocks = mask.blocks[i];
    auto wanted = std::min<int64_t>(std::llround(share * static_cast<double>(budget.blocks[i])),
                                    std::count(blocks.begin(), blocks.end(), false));
    while (wanted > 0) {
      const size_t block = random.Below(blocks.size());
      wanted -= blocks[block] ? 0 : 1;
      blocks[block] = true;
    }
  }
  return mask;
}

Mask KeepWholeUnits(const Weights& trained, const Weights& live, const Budget& budget) {
  Mask allowed = trained.LiveMask();
  for (const UnitGroup& group : UnitGroups(trained.shape)) {
    const std::vector<bool> kept = UnitsToKeep(trained, live, group, budget.blocks[group.writer]);
    std::vector<bool>& written = allowed.blocks[group.writer];
    const size_t inputs = trained.matrices[group.writer].inputs;
    for (size_t block = 0; block < written.size(); ++block) {
      if (!kept[group.UnitOf(block / inputs * kBlockHeight)]) written[block] = false;
    }
    if (group.reader == trained.matrices.size()) continue;
    // The reader's inputs are the group's channels, once in each band.
    std::vector<bool>& read = allowed.blocks[group.reader];
    for (size_t block = 0; block < read.size(); ++block) {
      if (!kept[group.UnitOf(block)]) read[block] = false;
    }
  }
  return KeepLargest(trained.Select(allowed), budget);
}

}  // namespace sparsecore
