#ifndef SPARSECORE_ENGINE_MODEL_SPARSITY_H_
#define SPARSECORE_ENGINE_MODEL_SPARSITY_H_

#include <cstdint>
#include <string>
#include <vector>

namespace sparsecore {

struct Weights;

struct LayerSparsity {
  std::string name;  // Such as "embedding" or "encoder.0.qkv".
  int64_t weights = 0;
  int64_t live = 0;
};

// Shares of the weights that are pruned, each 0 to 1. Biases are not counted.
struct Sparsity {
  double overall = 0;
  double embedding = 0;
  double encoder = 0;
  double head = 0;
  std::vector<LayerSparsity> layers;
};

Sparsity MeasureSparsity(const Weights& weights);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_MODEL_SPARSITY_H_
