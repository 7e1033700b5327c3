#ifndef SPARSECORE_TRAINER_PROGRESS_H_
#define SPARSECORE_TRAINER_PROGRESS_H_

#include <cstdint>
#include <functional>

namespace sparsecore {

struct Progress {
  int64_t step = 0;
  int64_t steps = 0;  // May change, as when sparsity steps back.
  double loss = 0;
  double sparsity = 0;  // Overall.
};

// Called on the thread that started the training, many times a second. Returning false stops the
// training, which then fails with Cancelled.
using ProgressCallback = std::function<bool(const Progress&)>;

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_PROGRESS_H_
