#include "engine/backend/cpu/scheduler.h"

#include <vector>

namespace sparsecore {

KernelKind ChooseKernel(const BlockMatrix& matrix, const KernelCosts& costs) {
  const double conversion = matrix.dense() ? 0 : costs.conversion / costs.strips;
  const double dense = static_cast<double>(matrix.capacity()) * (1 + conversion);
  const double sparse = static_cast<double>(matrix.blocks()) * costs.sparse_block;
  return sparse < dense ? KernelKind::kSparse : KernelKind::kDense;
}

std::optional<Weights> ScheduleKernels(const Weights& weights, const KernelCosts& costs) {
  std::optional<Weights> scheduled;
  for (size_t i = 0; i < weights.matrices.size(); ++i) {
    const BlockMatrix& matrix = weights.matrices[i];
    if (matrix.dense() || ChooseKernel(matrix, costs) == KernelKind::kSparse) continue;
    if (!scheduled) scheduled = weights;
    scheduled->matrices[i] = matrix.Select(std::vector<bool>(matrix.capacity(), true));
  }
  return scheduled;
}

}  // namespace sparsecore
