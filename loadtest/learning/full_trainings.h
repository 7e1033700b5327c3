#ifndef SPARSECORE_LOADTEST_LEARNING_FULL_TRAININGS_H_
#define SPARSECORE_LOADTEST_LEARNING_FULL_TRAININGS_H_

#include <filesystem>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "engine/model/model.h"
#include "trainer/data/example.h"

namespace sparsecore {

struct FullTraining {
  Model model;
  Memory memory;
  double cpu_seconds = 0;
};

// Trains with default options. These runs are nearly all of the benchmark's time, so if `cache` is
// not empty the result is kept there under `name`, and reused.
absl::StatusOr<FullTraining> TrainOrReuse(std::span<const Example> examples,
                                          const std::filesystem::path& cache,
                                          const std::string& name, int threads);

// Of this process, over all its threads.
double CpuSeconds();

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_LEARNING_FULL_TRAININGS_H_
