#ifndef SPARSECORE_CLI_SELFTEST_SPEED_H_
#define SPARSECORE_CLI_SELFTEST_SPEED_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/backend/backend.h"
#include "trainer/recipe.h"

namespace sparsecore {

struct NetworkSpeed {
  std::string preset;
  std::string on;  // "card" or "cpu"
  size_t batch = 0;
  double events_per_second = 0;
  double p99_ms = 0;  // Of a batch.
};

// Runs each preset's network on `cards` and on the CPU, for `period` each, with made-up weights and
// events. One thread sends batch after batch, of the size that the back end likes.
absl::StatusOr<std::vector<NetworkSpeed>> CompareSpeeds(Backend& cards,
                                                        std::span<const Preset> presets,
                                                        absl::Duration period);

std::string SpeedTable(std::span<const NetworkSpeed> speeds);

}  // namespace sparsecore

#endif  // SPARSECORE_CLI_SELFTEST_SPEED_H_
