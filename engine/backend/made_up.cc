#include "engine/backend/made_up.h"

#include <cmath>
#include <cstdint>
#include <vector>

namespace sparsecore {

TripletTensor MadeUpBatch(const EmbeddingTable& table, std::span<const size_t> lengths,
                          Random& random) {
  constexpr size_t kFeaturesPerToken = 10;
  std::vector<uint32_t> live;
  for (uint32_t channel = 0; channel < table.channels(); ++channel) {
    if (table.slots[channel] != EmbeddingTable::kPruned) live.push_back(channel);
  }
  TripletTensor batch;
  batch.Reset(table.channels());
  for (const size_t length : lengths) {
    batch.AddEvent(length);
    for (size_t feature = 0; feature < length * kFeaturesPerToken && !live.empty(); ++feature) {
      batch.Add(feature / kFeaturesPerToken, live[random.Below(live.size())],
                static_cast<float>(random.Uniform(0.1, 1)));
    }
  }
  return batch;
}

Weights MadeUpWeights(const Shape& shape, double density, Random& random) {
  const auto choose = [&](std::vector<bool>& live) {
    for (auto&& bit : live) bit = random.Chance(density);
  };
  const auto fill = [&](std::span<float> values, double terms) {
    const double range = std::sqrt(3 / terms);
    for (float& value : values) value = static_cast<float>(random.Uniform(-range, range));
  };
  Mask mask = Mask::Filled(shape, false);
  choose(mask.rows);
  for (std::vector<bool>& blocks : mask.blocks) choose(blocks);
  Weights weights = Weights::Empty(shape).Select(mask);
  fill(std::span(weights.embedding.values).subspan(shape.embedding_width), 3);
  for (BlockMatrix& matrix : weights.matrices) {
    fill(matrix.values, density * static_cast<double>(matrix.inputs));
    fill(matrix.bias, 30);
  }
  fill(weights.readout, static_cast<double>(shape.head_width));
  return weights;
}

}  // namespace sparsecore
