#ifndef SPARSECORE_CLI_SELFTEST_SPEED_H_
#define SPARSECORE_CLI_SELFTEST_SPEED_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/backend/backend.h"
#include "trainer/recipe.h"

namespace sparsecore {

struct NetworkSpeed {
  size_t batch = 0;
  double events_per_second = 0;
  absl::Duration p99;  // Of a batch.
};

// Runs a preset's network, with made-up weights and events, for `period`. One thread sends batch
// after batch, of the size that the back end likes.
absl::StatusOr<NetworkSpeed> TimeNetwork(Backend& backend, Preset preset, absl::Duration period);

}  // namespace sparsecore

#endif  // SPARSECORE_CLI_SELFTEST_SPEED_H_
