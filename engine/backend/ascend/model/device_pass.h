#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DEVICE_PASS_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DEVICE_PASS_H_

#include <cstddef>

#include "engine/backend/ascend/cann/operators.h"
#include "engine/backend/ascend/model/dense_model.h"
#include "engine/backend/ascend/model/padded_batch.h"

namespace sparsecore::ascend {

struct PassOutputs {
  Tensor logits;  // [events x kCubeTile], of which the first column counts.
  // [events x width]: what the head read. An overflow anywhere before it leaves a whole row NaN,
  // which the logit need not show, since nothing promises that a ReLU passes NaN on.
  Tensor head_input;
};

// Enqueues the network of engine/model/forward.h. `weights` is the model's image on the card, and
// `inputs` a packed batch there.
PassOutputs EnqueuePass(Operators& operators, const DenseModel& model, std::byte* weights,
                        const BatchShape& shape, std::byte* inputs);

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DEVICE_PASS_H_
