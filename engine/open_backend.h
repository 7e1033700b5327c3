#ifndef SPARSECORE_ENGINE_OPEN_BACKEND_H_
#define SPARSECORE_ENGINE_OPEN_BACKEND_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/backend/backend.h"

namespace sparsecore {

// What an operator may choose. See ascend::Options.
struct CardSettings {
  int64_t most_events = 1024;
  bool capture_graphs = false;
};

// `name` is "cpu", "ascend", or "auto" for whichever runs each model faster.
absl::StatusOr<std::unique_ptr<Backend>> OpenBackend(absl::string_view name,
                                                     const CardSettings& cards = {});

// Releases any vendor's libraries. Call it once every back end is gone, before main() returns.
void ShutDownBackends();

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_OPEN_BACKEND_H_
