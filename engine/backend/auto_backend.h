#ifndef SPARSECORE_ENGINE_BACKEND_AUTO_BACKEND_H_
#define SPARSECORE_ENGINE_BACKEND_AUTO_BACKEND_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/backend/backend.h"

namespace sparsecore {

// How long a model takes over a batch. Tests replace it.
using BatchTimer =
    std::function<absl::StatusOr<absl::Duration>(const LoadedModel&, const TripletTensor&)>;

// The best of a few runs.
absl::StatusOr<absl::Duration> TimeBatch(const LoadedModel& model, const TripletTensor& batch);

// Times each model on the CPU and on `cards`, and keeps it on the faster. Its description gives the
// latest choice and the reason, which may be that `cards` is an error or has refused the model.
std::unique_ptr<Backend> CreateAutoBackend(absl::StatusOr<std::unique_ptr<Backend>> cards,
                                           BatchTimer time = TimeBatch);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BACKEND_AUTO_BACKEND_H_
