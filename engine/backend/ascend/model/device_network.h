#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DEVICE_NETWORK_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DEVICE_NETWORK_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/backend/ascend/cann/operators.h"
#include "engine/backend/ascend/model/attention.h"
#include "engine/backend/ascend/model/parameter_layout.h"

namespace sparsecore::ascend {

// The network after its embedding, forward and backward, for one batch. It is the counterpart of
// trainer/step/network.h. Everything is fp16, and activations are ordered as in padded_batch.h.
class DeviceNetwork {
 public:
  struct Operands {
    Tensor weights;   // As the layout says, as is the next.
    Tensor gradient;  // Backward() overwrites it.
    NormScale scale;
    Tensor mask;  // [events x 1 x tokens]
  };

  DeviceNetwork(Operators& operators, const ParameterLayout& layout, Operands operands);

  // The tokens' sums of embedding rows -> [events x 1] logits.
  Tensor Forward(const Tensor& sums);
  // The reverse. It may be called more than once.
  Tensor Backward(const Tensor& d_logits);

 private:
  // `n` is all rows, but only those of CLS in the last layer.
  struct Layer {
    NormTrace attention_input;
    Tensor queries;      // [events * heads x n / events x size]
    Tensor keys_values;  // [2 x events * heads x tokens x size]
    Tensor shares;       // [events * heads x n / events x tokens]
    Tensor mixed;        // [n x width]
    NormTrace feed_forward_input;
    Tensor hidden;  // [n x feed_forward]
  };

  Tensor Attention(size_t layer, const Tensor& stream);
  Tensor AttentionBackward(size_t layer, const Tensor& d_out);
  Tensor FeedForward(size_t layer, const Tensor& stream);
  Tensor FeedForwardBackward(size_t layer, const Tensor& d_out);
  Tensor Linear(const TrainedLinear& linear, const Tensor& in);
  // Writes the product's own gradient, and returns that of `in`.
  Tensor LinearBackward(const TrainedLinear& linear, const Tensor& in, const Tensor& d_out);

  Operators& ops_;
  const ParameterLayout& layout_;
  const Operands in_;
  const Heads heads_;
  Tensor sums_;
  std::vector<Layer> layers_;
  NormTrace head_input_;
  Tensor head_hidden_;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DEVICE_NETWORK_H_
