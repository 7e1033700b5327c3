#ifndef SPARSECORE_ENGINE_MODEL_FORWARD_H_
#define SPARSECORE_ENGINE_MODEL_FORWARD_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/kernels/kernels.h"
#include "engine/model/weights.h"
#include "engine/tensor/panel.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

struct Normalised {
  PanelBuffer values;  // [width x n]
  PanelBuffer scale;   // [1 x n]
};

// `n` is the tile's tokens, but its events in the last layer, where only CLS goes on.
struct LayerActivations {
  Normalised attention_input;     // Always for every token.
  PanelBuffer qkv;                // [3 width x tokens]; the last layer leaves out the queries.
  PanelBuffer attention;          // See AttentionShape.
  PanelBuffer mixed;              // [width x tokens]; see cls_mixed for the last layer.
  Normalised feed_forward_input;  // [width x n]
  PanelBuffer hidden;             // [feed_forward x n]
};

// A worker's arena: all that a pass over one tile writes. Any model can use it.
struct Activations {
  // The backward pass needs every layer's. Otherwise they share one set, which stays in cache.
  bool keep_layers = false;

  PanelBuffer token_sums;   // [tokens x embedding_width]
  PanelBuffer embedded;     // [embedding_width x tokens], if the model projects
  PanelBuffer stream;       // [width x tokens]: the residual stream
  PanelBuffer cls_stream;   // [width x events]
  PanelBuffer cls_mixed;    // [width x events]: the last layer's `mixed`
  PanelBuffer cls_input;    // [width x events]: CLS's columns of the last attention_input
  PanelBuffer cls_queries;  // [width x events]
  std::vector<LayerActivations> layers;
  Normalised head_input;    // [width x events]
  PanelBuffer head_hidden;  // [head_width x events]
  PanelBuffer rounded;      // Scratch for products in integers.
};

// For each of a model's matrices, the form in which to run it instead, if there is one.
using Int8Matrices = std::vector<std::optional<Int8Matrix>>;

// Writes a logit for each event of a tile.
void Forward(const Kernels& kernels, const Weights& weights, const Tile& tile,
             Activations& activations, std::span<float> logits, const Int8Matrices& int8 = {});

// The three parts of a [3 width x tokens] panel.
template <typename T>
QkvView<T> SplitQkv(PanelView<T> qkv) {
  const size_t width = qkv.rows / 3;
  return {qkv.Rows(0, width), qkv.Rows(width, width), qkv.Rows(2 * width, width)};
}

inline float Sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

// The inverse, kept finite at 0 and 1.
inline float LogOdds(float score) {
  score = std::clamp(score, 1e-6F, 1 - 1e-6F);
  return std::log(score / (1 - score));
}

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_MODEL_FORWARD_H_
