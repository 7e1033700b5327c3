#ifndef SPARSECORE_ENGINE_OPEN_BACKEND_H_
#define SPARSECORE_ENGINE_OPEN_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/backend/backend.h"

namespace sparsecore {

// `name` is "cpu", "ascend", or "auto" for whichever runs each model faster. For the rest, see
// ascend::Options.
absl::StatusOr<std::unique_ptr<Backend>> OpenBackend(absl::string_view name,
                                                     bool capture_graphs = false);

// Releases any vendor's libraries. Call it once every back end is gone, before main() returns.
void ShutDownBackends();

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_OPEN_BACKEND_H_
