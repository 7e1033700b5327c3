#ifndef SPARSECORE_ENGINE_BACKEND_CPU_CPU_BACKEND_H_
#define SPARSECORE_ENGINE_BACKEND_CPU_CPU_BACKEND_H_

#include <memory>

#include "engine/backend/backend.h"

namespace sparsecore {

// Runs each batch on the thread that brings it, in an arena that belongs to that thread.
std::unique_ptr<Backend> CreateCpuBackend();

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BACKEND_CPU_CPU_BACKEND_H_
