#ifndef SPARSECORE_ENGINE_BACKEND_CPU_CPU_BACKEND_H_
#define SPARSECORE_ENGINE_BACKEND_CPU_CPU_BACKEND_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "engine/backend/backend.h"
#include "engine/model/weights.h"

namespace sparsecore {

enum class KernelKind : uint8_t { kSparse, kDense };

// What a block costs for one strip of tokens, in units of the dense kernel's block. The defaults
// come from the `product` benchmarks on AVX-512. Both kernels are bound by their multiply-adds, so
// the sparse one's index is almost free, and it wins until a matrix is nearly full.
struct KernelCosts {
  double sparse_block = 1.02;  // A live one: it also reads an index, and jumps to its input.
  double conversion = 1.5;     // Filling in the pruned blocks, once, at load.
  double strips = 1e4;         // How many a model can be expected to run before it is replaced.
};

KernelKind ChooseKernel(const BlockMatrix& matrix, const KernelCosts& costs = {});

// `weights` with the pruned blocks filled with zeros wherever the dense kernel is the cheaper, or
// nothing if they are best run as they are. Scores are the same either way.
std::optional<Weights> ScheduleKernels(const Weights& weights, const KernelCosts& costs = {});

enum class Precision : uint8_t {
  // Wide matrices are multiplied in 8-bit integers, if the processor is good at that. In narrow
  // ones the rounding would take as long as it saves.
  kFastest,
  kFloat,  // For a reference that a card is held against.
};

// Runs each batch on the thread that brings it, in an arena that belongs to that thread.
std::unique_ptr<Backend> CreateCpuBackend(Precision precision = Precision::kFastest);

// Runs `model` as that back end does, with no copy and no warm-up. It must outlive the result.
std::unique_ptr<const LoadedModel> BorrowOnCpu(const Model& model);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BACKEND_CPU_CPU_BACKEND_H_
