#ifndef SPARSECORE_LOADTEST_BENCHMARKS_BENCHMARKS_H_
#define SPARSECORE_LOADTEST_BENCHMARKS_BENCHMARKS_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "benchmark/benchmark.h"
#include "engine/backend/cpu/cpu_backend.h"
#include "loadtest/benchmarks/workload.h"

namespace sparsecore {

// All run on one core. Each takes its batch size from the state's first argument, if it has one.

// From a file's bytes to scores: reading, parsing, history, features, novelty and the network.
absl::Status TimeEndToEnd(const Workload& workload, const std::string& path,
                          benchmark::State& state);

// The same once, with the F1 of its alerts, to show what rounding to integers costs.
absl::Status TimeAndJudge(const Workload& workload, const std::string& path, Precision precision,
                          benchmark::State& state);

// One event at a time, from its fields to its score, with percentiles.
absl::Status TimeSingleEvents(const Workload& workload, benchmark::State& state);

// The network alone, from triplets to logits.
absl::Status TimeNetwork(const Workload& workload, benchmark::State& state);

// A step of training, with parsing, features and the defence. If `dense`, every block is live.
absl::Status TimeTrainingStep(const Workload& workload, bool dense, benchmark::State& state);

// Our own work on the host to have a card score a batch: copying it for the queue, packing it, and
// the readout. CANN's own work for the launches can't be timed without a card.
absl::Status TimeHostForCard(const Workload& workload, bool with_kernel, benchmark::State& state);

inline void ReportRate(benchmark::State& state, const std::string& name, int64_t total) {
  state.counters[name] = {static_cast<double>(total), benchmark::Counter::kIsRate};
}

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_BENCHMARKS_BENCHMARKS_H_
