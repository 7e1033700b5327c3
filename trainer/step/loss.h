#ifndef SPARSECORE_TRAINER_STEP_LOSS_H_
#define SPARSECORE_TRAINER_STEP_LOSS_H_

#include <span>

#include "engine/model/weights.h"
#include "engine/tensor/triplet_tensor.h"
#include "trainer/step/network.h"

namespace sparsecore {

// What one event's score should be, and how much that counts.
struct Target {
  // Labels stop this short of 0 and 1. That keeps logits finite, so scores never saturate into
  // ties, and a wrong label can only pull so hard.
  static constexpr float kSmoothing = 0.001F;

  static Target ForLabel(bool attack) { return {attack ? 1 - kSmoothing : kSmoothing}; }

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

// The network with its loss: runs `network` forward and backward, and returns the tile's summed
// loss, times `scale`.
double Backpropagate(Network& network, const Weights& weights, const Tile& tile,
                     std::span<const Target> targets, float scale);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_STEP_LOSS_H_
