#include "engine/model/sparsity.h"

#include "absl/strings/match.h"
#include "engine/model/weights.h"

namespace sparsecore {
namespace {

double PrunedShare(const std::vector<LayerSparsity>& layers, absl::string_view prefix) {
  int64_t weights = 0;
  int64_t live = 0;
  for (const LayerSparsity& layer : layers) {
    if (!absl::StartsWith(layer.name, prefix)) continue;
    weights += layer.weights;
    live += layer.live;
  }
  return static_cast<double>(weights - live) / static_cast<double>(weights);
}

}  // namespace

Sparsity MeasureSparsity(const Weights& weights) {
  std::vector<LayerSparsity> layers;
  const auto add = [&](const std::string& name, size_t all, size_t live, size_t each) {
    layers.push_back({name, static_cast<int64_t>(all * each), static_cast<int64_t>(live * each)});
  };
  const EmbeddingTable& table = weights.embedding;
  add("embedding", table.channels(), table.live_rows(), table.width);
  const std::vector<MatrixSpec> specs = weights.shape.Matrices();
  for (size_t i = 0; i < specs.size(); ++i) {
    add(specs[i].name, weights.matrices[i].capacity(), weights.matrices[i].blocks(), kBlockHeight);
  }
  add("head.readout", 1, 1, weights.shape.head_width);
  return {.overall = PrunedShare(layers, ""),
          .embedding = PrunedShare(layers, "embedding"),
          .encoder = PrunedShare(layers, "encoder"),
          .head = PrunedShare(layers, "head"),
          .layers = layers};
}

}  // namespace sparsecore
