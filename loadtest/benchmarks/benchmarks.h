#ifndef SPARSECORE_LOADTEST_BENCHMARKS_BENCHMARKS_H_
#define SPARSECORE_LOADTEST_BENCHMARKS_BENCHMARKS_H_

#include <string>
#include <vector>

namespace sparsecore {

// Registers `end_to_end` once for each labelled file, or on simulated events if there is none.
void RegisterEndToEndBenchmarks(const std::vector<std::string>& paths);

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_BENCHMARKS_BENCHMARKS_H_
