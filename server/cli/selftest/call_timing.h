#ifndef SPARSECORE_SERVER_CLI_SELFTEST_CALL_TIMING_H_
#define SPARSECORE_SERVER_CLI_SELFTEST_CALL_TIMING_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/events/record.h"
#include "server/net/address.h"

namespace sparsecore {

struct CallTiming {
  int64_t calls = 0;
  int64_t unsent = 0;  // For want of time. They count as infinitely slow.
  absl::Duration p50;
  absl::Duration p99;
};

// Sends one event a call, `rate` a second, going round `records`. A call is timed from when it was
// due, so a server that falls behind can't hide it. Sending stops a second after `period`.
absl::StatusOr<CallTiming> TimeCalls(const Address& server, std::span<const Record> records,
                                     double rate, absl::Duration period);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_SELFTEST_CALL_TIMING_H_
