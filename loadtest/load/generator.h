#ifndef SPARSECORE_LOADTEST_LOAD_GENERATOR_H_
#define SPARSECORE_LOADTEST_LOAD_GENERATOR_H_

#include <cstdint>
#include <memory>
#include <span>

#include "grpcpp/channel.h"
#include "loadtest/load/requests.h"
#include "loadtest/load/tally.h"

namespace sparsecore {

enum class CallMode : uint8_t { kUnary, kStream };

struct LoadOptions {
  double rate = 2662;  // Events a second.
  int seconds = 10;
  CallMode mode = CallMode::kUnary;
};

// Sends `requests` on a fixed timetable, taking the connections in turn. It never waits for a reply
// before it sends, and times each call from when it was due, so a stall counts against every call
// that it holds up. A reply that is not in 5 seconds after the end is an error.
LoadResult RunLoad(std::span<const std::shared_ptr<grpc::Channel>> connections,
                   const Requests& requests, const LoadOptions& options);

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_LOAD_GENERATOR_H_
