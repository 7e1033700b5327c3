#ifndef SPARSECORE_SERVER_CLI_SELFTEST_AGREEMENT_H_
#define SPARSECORE_SERVER_CLI_SELFTEST_AGREEMENT_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "engine/backend/backend.h"
#include "engine/events/record.h"

namespace sparsecore {

// How one model's results on a card compare with those on the CPU.
struct Agreement {
  int64_t events = 0;
  int64_t same_alert = 0;
  int64_t within_tolerance = 0;  // See LogitsAgree().
  int64_t cpu_alerts = 0;
  double largest_score_difference = 0;
};

// Scores `records` on both, in order, in batches of several sizes. Any that can't be parsed are
// left out.
absl::StatusOr<Agreement> MeasureAgreement(const LoadedModel& on_cpu, const LoadedModel& on_card,
                                           std::span<const Record> records);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_SELFTEST_AGREEMENT_H_
