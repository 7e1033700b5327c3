// The `compact` preset from a file's bytes to scores, on one core: reading, parsing, history,
// features and the network. The model is trained briefly on the same file and fully pruned, so its
// live rows are ones that these events use. Nothing here says how well it detects.

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "benchmark/benchmark.h"
#include "engine/base/status.h"
#include "engine/events/record_reader.h"
#include "engine/scorer.h"
#include "loadtest/benchmarks/benchmarks.h"
#include "simulator/plant.h"
#include "trainer/data/dataset.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

constexpr int64_t kBriefSteps = 200;
constexpr int kSimulatedEvents = 50'000;

absl::StatusOr<std::shared_ptr<const Model>> TrainBriefly(const std::string& path) {
  SC_ASSIGN_OR_RETURN(const Dataset dataset, LoadDataset({&path, 1}, {}));
  SC_ASSIGN_OR_RETURN(Trained trained, Train(dataset.examples, {}, {.steps = kBriefSteps}));
  return std::make_shared<const Model>(std::move(trained.model));
}

// Returns how many events were scored.
absl::StatusOr<int64_t> ScoreFile(const std::string& path, const LoadedModel& model,
                                  int64_t batch_size) {
  SC_ASSIGN_OR_RETURN(const auto reader, RecordReader::Open(path, model.model().parser));
  History history;
  Scorer scorer;
  Row row;
  int64_t scored = 0;
  for (bool more = true; more;) {
    scorer.Start(model);
    for (int64_t i = 0; more && i < batch_size; ++i) {
      SC_ASSIGN_OR_RETURN(more, reader->Next(row));
      // A bad row is left out of the count.
      if (more && row.status.ok()) scorer.Add(row.record, history).IgnoreError();
    }
    SC_ASSIGN_OR_RETURN(const std::span<const Assessment> scores, scorer.Finish());
    scored += std::ssize(scores);
  }
  return scored;
}

// One input, and the model that all of its runs share.
class Workload {
 public:
  // With no path, the events are simulated.
  explicit Workload(std::optional<std::string> path) : path_(std::move(path)) {}

  void Time(benchmark::State& state) {
    const absl::Status status = path_ ? TimeFile(*path_, state) : TimeSimulated(state);
    if (!status.ok()) state.SkipWithError(std::string(status.message()).c_str());
  }

 private:
  absl::Status TimeSimulated(benchmark::State& state) {
    std::string path = std::filesystem::temp_directory_path() / "sparsecore-bench-XXXXXX";
    const int descriptor = mkstemp(path.data());
    if (descriptor < 0) return absl::UnavailableError("can't create " + path);
    close(descriptor);
    const absl::Cleanup remove = [&] { unlink(path.c_str()); };

    SC_ASSIGN_OR_RETURN(Plant plant, Plant::Create({}));
    std::ofstream file(path);
    for (int i = 0; i < kSimulatedEvents; ++i) file << plant.NextLine() << '\n';
    if (!file.flush()) return absl::UnavailableError("can't write " + path);
    return TimeFile(path, state);
  }

  absl::Status TimeFile(const std::string& path, benchmark::State& state) {
    if (model_ == nullptr) {
      SC_ASSIGN_OR_RETURN(model_, TrainBriefly(path));
    }
    SC_ASSIGN_OR_RETURN(const auto backend, Backend::Create("cpu"));
    SC_ASSIGN_OR_RETURN(const auto loaded, backend->Load(model_));
    int64_t events = 0;
    for ([[maybe_unused]] const auto iteration : state) {
      SC_ASSIGN_OR_RETURN(const int64_t scored, ScoreFile(path, *loaded, state.range(0)));
      events += scored;
    }
    state.counters["events_per_second"] = {static_cast<double>(events),
                                           benchmark::Counter::kIsRate};
    return absl::OkStatus();
  }

  std::optional<std::string> path_;
  std::shared_ptr<const Model> model_;
};

void RegisterWorkload(const std::optional<std::string>& path) {
  const auto workload = std::make_shared<Workload>(path);
  benchmark::RegisterBenchmark(("end_to_end/" + path.value_or("simulated")).c_str(),
                               [workload](benchmark::State& state) { workload->Time(state); })
      ->ArgName("batch")
      ->Arg(1)
      ->Arg(64)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace

void RegisterEndToEndBenchmarks(const std::vector<std::string>& paths) {
  if (paths.empty()) RegisterWorkload(std::nullopt);
  for (const std::string& path : paths) RegisterWorkload(path);
}

}  // namespace sparsecore
