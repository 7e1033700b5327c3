#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_ATTENTION_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_ATTENTION_H_

#include <cmath>
#include <cstdint>

#include "engine/backend/ascend/cann/operators.h"

namespace sparsecore::ascend {

// Multi-head attention over a padded batch, for scoring and for training.
struct Heads {
  // [tokens * events x parts * heads * size] -> [parts x events * heads x tokens x size]
  Tensor Split(const Tensor& by_token, int64_t parts) const {
    const int64_t tokens = by_token.dims[0] / events;
    return Reorder(by_token.Reshaped({tokens, events, parts, heads, size}), {2, 1, 3, 0, 4})
        .Reshaped({parts, events * heads, tokens, size});
  }

  // The reverse. One part may come without its dimension.
  Tensor Join(const Tensor& by_head) const {
    const int64_t tokens = by_head.dims.rbegin()[1];
    const int64_t parts = by_head.elements() / (events * heads * tokens * size);
    return Reorder(by_head.Reshaped({parts, events, heads, tokens, size}), {3, 1, 0, 2, 4})
        .Reshaped({tokens * events, parts * heads * size});
  }

  // Each query's share of each key: [events * heads x queries x tokens]. `mask` is
  // [events x 1 x tokens].
  Tensor Shares(const Tensor& queries, const Tensor& keys, const Tensor& mask) const {
    const Tensor scores = ops.BatchProduct(queries, keys.Transposed());
    const Tensor by_event = scores.Reshaped({events, heads * scores.dims[1], scores.dims[2]});
    return ops.Softmax(ops.Add(mask, by_event, scale())).Reshaped(scores.dims);
  }

  float scale() const { return 1 / std::sqrt(static_cast<float>(real_size)); }

  // One part of one token is the same in either order.
  Tensor Reorder(const Tensor& in, const Dims& order) const {
    return in.elements() == events * heads * size ? in : ops.Permute(in, order);
  }

  Operators& ops;
  int64_t events = 0;
  int64_t heads = 0;
  int64_t size = 0;
  int64_t real_size = size;  // Of a head, before it was padded.
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_ATTENTION_H_
