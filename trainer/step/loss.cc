#include "trainer/step/loss.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/model/forward.h"

namespace sparsecore {

Loss CrossEntropy(float logit, Target target) {
  logit -= target.centre;
  const double x = logit;
  const double softplus = std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
  return {target.weight * (softplus - target.score * x),
          target.weight * (Sigmoid(logit) - target.score)};
}

double Backpropagate(Network& network, const Weights& weights, const Tile& tile,
                     std::span<const Target> targets, float scale) {
  std::array<float, Tile::kMaxEvents> buffer;
  const std::span<float> logits(buffer.data(), tile.events());
  network.Forward(weights, tile, logits);
  double total = 0;
  for (size_t event = 0; event < logits.size(); ++event) {
    const Loss loss = CrossEntropy(logits[event], targets[event]);
    total += loss.value * scale;
    logits[event] = loss.slope * scale;
  }
  network.Backward(logits);
  return total;
}

}  // namespace sparsecore
