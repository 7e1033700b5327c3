#ifndef SPARSECORE_ENGINE_MODEL_NEIGHBOURS_H_
#define SPARSECORE_ENGINE_MODEL_NEIGHBOURS_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/features/featuriser.h"

namespace sparsecore {

// Stored events toward whose labels a score is smoothed, so that a small change to a known attack
// can't move it far. Part of the model, and empty unless it was trained with smoothing.
struct Neighbours {
  // A bit for each of an event's channels, folded.
  using Signature = std::array<uint64_t, 16>;
  static Signature Sign(std::span<const PartFeature> features);

  // What the nearest of them say about one event.
  struct Pull {
    float weight = 0;  // Against the event's own 1.
    float logit = 0;

    float Smooth(float own_logit) const {
      return own_logit + (logit - own_logit) * weight / (1 + weight);
    }
  };
  Pull PullOn(const Signature& signature) const;

  bool empty() const { return normal.empty() && attacks.empty(); }

  std::vector<Signature> normal;
  std::vector<Signature> attacks;

  bool operator==(const Neighbours&) const = default;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_MODEL_NEIGHBOURS_H_
