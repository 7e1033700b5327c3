#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DEVICE_PASS_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DEVICE_PASS_H_

#include <cstddef>

#include "engine/backend/ascend/cann/operators.h"
#include "engine/backend/ascend/kernel/gather.h"
#include "engine/backend/ascend/model/dense_model.h"
#include "engine/backend/ascend/model/padded_batch.h"

namespace sparsecore::ascend {

// The short cuts that have passed their checks on a card.
struct Route {
  GatherKernel* kernel = nullptr;  // With it a batch is packed as triplets, and otherwise as bags.
  bool fused_norm = false;
};

// In both of these, `weights` is the model's image on the card and `inputs` a packed batch there.

// Enqueues the sums of each token's embedding rows: [shape.rows() x embedding_width].
Tensor EnqueueEmbedding(Operators& operators, const Route& route, const DenseModel& model,
                        std::byte* weights, const BatchShape& shape, std::byte* inputs);

// Enqueues the network of engine/model/forward.h, as far as what DenseModel::Logit() takes:
// [events x hidden.outputs].
Tensor EnqueuePass(Operators& operators, const Route& route, const DenseModel& model,
                   std::byte* weights, const BatchShape& shape, std::byte* inputs);

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_DEVICE_PASS_H_
