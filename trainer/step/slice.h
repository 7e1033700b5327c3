#ifndef SPARSECORE_TRAINER_STEP_SLICE_H_
#define SPARSECORE_TRAINER_STEP_SLICE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/model/weights.h"

namespace sparsecore {

// A part of the weights that one thread takes from gradient to update.
struct Slice {
  enum class Part : uint8_t { kEmbedding, kMatrix, kReadout };

  Part part = Part::kReadout;
  size_t matrix = 0;
  size_t first = 0;  // [first, end) are groups of channels, or bands.
  size_t end = 0;
};

// Covers all that `weights` stores, once.
std::vector<Slice> SliceWeights(const Weights& weights);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_STEP_SLICE_H_
