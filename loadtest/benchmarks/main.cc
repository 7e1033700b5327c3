#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "benchmark/benchmark.h"
#include "engine/kernels/kernels.h"
#include "loadtest/benchmarks/benchmarks.h"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::vector<std::string> paths;
  for (int i = 1; i < argc; ++i) {
    absl::string_view argument = argv[i];
    if (!absl::ConsumePrefix(&argument, "--input=")) {
      std::cerr << "usage: sparsecore-bench [--input=LABELLED_FILE]... [--benchmark_filter=REGEX]\n"
                   "--help lists Google Benchmark's other flags.\n";
      return 2;
    }
    paths.emplace_back(argument);
  }
  sparsecore::RegisterEndToEndBenchmarks(paths);
  benchmark::AddCustomContext("simd", sparsecore::FastKernelsTarget());
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
