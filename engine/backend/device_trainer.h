#ifndef SPARSECORE_ENGINE_BACKEND_DEVICE_TRAINER_H_
#define SPARSECORE_ENGINE_BACKEND_DEVICE_TRAINER_H_

#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/kernels/kernels.h"
#include "engine/model/weights.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// The weights that are trained, and their moments, all in one pattern. A band's bias is trained if
// any of its blocks is. An empty readout is frozen.
struct AdamState {
  Weights weights;
  Weights mean;
  Weights variance;
};

struct AdamSteps {
  AdamStep rows;  // Only those that the batch uses are updated.
  AdamStep matrices;
  AdamStep biases;  // The readout too.
};

// The arithmetic of training, on a card: in fp16, with fp32 master weights. What to train, on what
// and how fast is its caller's business. After a failure it is fit only to be destroyed. Not
// thread-safe.
class DeviceTrainer {
 public:
  virtual ~DeviceTrainer() = default;

  // Replaces what it holds. The network runs with the weights that `live` has. Those that `state`
  // lacks are frozen, and those that only `state` has are trained unseen.
  virtual absl::Status Load(const Weights& live, const AdamState& state) = 0;

  virtual absl::Status Forward(std::span<const Tile* const> tiles, std::span<float> logits) = 0;

  // Goes backward from the last Forward(), with `d_logits` times `loss_scale`, and takes Adam's
  // step. If a gradient overflows it changes nothing, returns false, and may be called again.
  virtual absl::StatusOr<bool> Update(std::span<const float> d_logits, float loss_scale,
                                      const AdamSteps& steps) = 0;

  // `state` is the one that was loaded. Only what is trained is overwritten.
  virtual absl::Status Save(AdamState& state) = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BACKEND_DEVICE_TRAINER_H_
