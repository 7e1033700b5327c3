#ifndef SPARSECORE_ENGINE_BACKEND_MADE_UP_H_
#define SPARSECORE_ENGINE_BACKEND_MADE_UP_H_

#include <cstddef>
#include <span>

#include "engine/base/random.h"
#include "engine/model/weights.h"
#include "engine/tensor/triplet_tensor.h"

// Inputs and weights that mean nothing, for checking a back end and for timing it.
namespace sparsecore {

// Events of these numbers of tokens. Each token has ten features, whose rows are live in `table`.
TripletTensor MadeUpBatch(const EmbeddingTable& table, std::span<const size_t> lengths,
                          Random& random);

// Each row and block is live by the chance `density`. A product's outputs are about 1 in size.
Weights MadeUpWeights(const Shape& shape, double density, Random& random);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BACKEND_MADE_UP_H_
