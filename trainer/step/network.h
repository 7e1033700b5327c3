#ifndef SPARSECORE_TRAINER_STEP_NETWORK_H_
#define SPARSECORE_TRAINER_STEP_NETWORK_H_

#include <cstddef>
#include <span>
#include <vector>

#include "engine/kernels/kernels.h"
#include "engine/model/forward.h"
#include "engine/model/weights.h"
#include "engine/tensor/triplet_tensor.h"
#include "trainer/step/optimiser.h"

namespace sparsecore {

// The network, forward and backward, for one tile.
//
// Backward() stops short of the weights: it keeps what each product saw on either side, and
// AddGradient() finishes from there, one slice at a time. So threads share one gradient with no
// copies and no locks, and every sum is taken in an order that does not depend on them.
class Network {
 public:
  explicit Network(const Kernels& kernels) : kernels_(&kernels) {}

  // `weights` and `tile` must stay as they are until Backward() returns, and `tile` until the last
  // AddGradient().
  void Forward(const Weights& weights, const Tile& tile, std::span<float> logits);
  void Backward(std::span<const float> d_logits);

  // Adds to those weights of `slice` that `gradient` has, live in the forward pass or not.
  // Thread-safe for different slices.
  void AddGradient(const Slice& slice, Weights& gradient) const;

 private:
  struct ProductTrace {
    size_t matrix = 0;
    size_t first_band = 0;
    ConstPanel in;
    ConstPanel d_out;
  };

  Panel HeadBackward();
  Panel FeedForwardBackward(size_t layer, ConstPanel d_stream);
  Panel AttentionBackward(size_t layer, ConstPanel d_stream);
  Panel ClsAttentionBackward(size_t layer, ConstPanel d_cls_stream);
  void EmbeddingBackward(ConstPanel d_stream);

  // Each returns the gradient of its input, in a new panel.
  Panel ProductBackward(size_t matrix, ConstPanel in, ConstPanel d_out, size_t first_output = 0);
  Panel NormBackward(const Normalised& norm, ConstPanel d_out, ConstPanel d_bypass = {});

  void AddToCls(ConstPanel by_event, Panel by_token) const;
  Panel NewPanel(size_t rows, size_t columns);
  Panel NewZeros(size_t rows, size_t columns);

  const Kernels* kernels_;
  const Weights* weights_ = nullptr;
  const Tile* tile_ = nullptr;
  Activations activations_{.keep_layers = true};

  std::vector<PanelBuffer> panels_;
  size_t used_panels_ = 0;
  std::vector<ProductTrace> traces_;
  std::vector<float> d_logits_;
  ConstPanel d_token_sums_;
};

// What one event's score should be, and how much that counts.
struct Target {
  // Labels stop this short of 0 and 1. That keeps logits finite, so scores never saturate into
  // ties, and a wrong label can only pull so hard.
  static constexpr float kSmoothing = 0.001F;

  static Target ForLabel(bool attack) { return {attack ? 1 - kSmoothing : kSmoothing}; }

  // Mixes a teacher's opinion into a label, which keeps the larger part.
  void DrawToward(float teacher_logit);

  float score = 0;
  float weight = 1;
  // Taken from the logit first. The loss is sharpest where the logit equals this.
  float centre = 0;
};

struct Loss {
  double value = 0;
  float slope = 0;  // With respect to the logit.
};

Loss CrossEntropy(float logit, Target target);

// Replaces each logit with its loss's slope, and returns the sum of the losses. Both are times
// `scale`.
double ReplaceWithSlopes(std::span<float> logits, std::span<const Target> targets, float scale);

// The network with its loss: runs `network` forward and backward, and returns the tile's summed
// loss, times `scale`.
double Backpropagate(Network& network, const Weights& weights, const Tile& tile,
                     std::span<const Target> targets, float scale);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_STEP_NETWORK_H_
