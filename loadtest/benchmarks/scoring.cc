#include <algorithm>
#include <chrono>
#include <vector>

#include "engine/base/status.h"
#include "engine/events/files/record_reader.h"
#include "engine/model/weights.h"
#include "engine/open_backend.h"
#include "engine/scorer.h"
#include "loadtest/benchmarks/benchmarks.h"

namespace sparsecore {
namespace {

absl::StatusOr<std::unique_ptr<const LoadedModel>> LoadOnCpu(const Workload& workload) {
  static const std::unique_ptr<Backend> kCpu = OpenBackend("cpu").value();
  return kCpu->Load(workload.model);
}

struct FileCounts {
  int64_t events = 0, attacks = 0, alerts = 0, caught = 0;
};

absl::StatusOr<FileCounts> ScoreFile(const std::string& path, const LoadedModel& model,
                                     int64_t batch_size) {
  const Thresholds thresholds = ThresholdsOf(model.model(), {});
  SC_ASSIGN_OR_RETURN(const auto reader, RecordReader::Open(path, model.model().parser));
  History history;
  Scorer scorer;
  Row row;
  FileCounts counts;
  for (bool more = true; more;) {
    scorer.Start(model, thresholds);
    for (int64_t i = 0; more && i < batch_size; ++i) {
      SC_ASSIGN_OR_RETURN(more, reader->Next(row));
      // A bad row is left out of the count.
      if (more && row.status.ok()) scorer.Add(row.record, history).IgnoreError();
    }
    SC_ASSIGN_OR_RETURN(const std::span<const Detection> scores, scorer.Finish());
    for (size_t i = 0; i < scores.size(); ++i) {
      const bool is_attack = !scorer.event(i).attack.value_or("").empty();
      ++counts.events;
      counts.attacks += is_attack ? 1 : 0;
      counts.alerts += scores[i].alert ? 1 : 0;
      counts.caught += is_attack && scores[i].alert ? 1 : 0;
    }
  }
  return counts;
}

}  // namespace

absl::Status TimeEndToEnd(const Workload& workload, const std::string& path,
                          benchmark::State& state) {
  SC_ASSIGN_OR_RETURN(const auto model, LoadOnCpu(workload));
  int64_t events = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    SC_ASSIGN_OR_RETURN(const FileCounts counts, ScoreFile(path, *model, state.range(0)));
    events += counts.events;
  }
  ReportRate(state, "events_per_second", events);
  return absl::OkStatus();
}

absl::Status TimeAndJudge(const Workload& workload, const std::string& path, Precision precision,
                          benchmark::State& state) {
  const std::unique_ptr<Backend> cpu = CreateCpuBackend(precision);
  SC_ASSIGN_OR_RETURN(const auto model, cpu->Load(workload.model));
  for ([[maybe_unused]] const auto iteration : state) {
    SC_ASSIGN_OR_RETURN(const FileCounts counts, ScoreFile(path, *model, /*batch_size=*/64));
    state.counters["alerts"] = static_cast<double>(counts.alerts);
    state.counters["f1"] = 2 * static_cast<double>(counts.caught) /
                           static_cast<double>(counts.alerts + counts.attacks);
  }
  return absl::OkStatus();
}

absl::Status TimeSingleEvents(const Workload& workload, benchmark::State& state) {
  SC_ASSIGN_OR_RETURN(const auto model, LoadOnCpu(workload));
  History history;
  Scorer scorer;
  std::vector<double> millis;
  for ([[maybe_unused]] const auto iteration : state) {
    const Record& record = workload.events[millis.size() % workload.events.size()].record;
    const auto start = std::chrono::steady_clock::now();
    scorer.Start(*model, {});
    SC_RETURN_IF_ERROR(scorer.Add(record, history));
    SC_RETURN_IF_ERROR(scorer.Finish().status());
    const auto elapsed = std::chrono::steady_clock::now() - start;
    millis.push_back(std::chrono::duration<double, std::milli>(elapsed).count());
  }
  std::ranges::sort(millis);
  state.counters["p50_ms"] = millis[millis.size() / 2];
  state.counters["p99_ms"] = millis[millis.size() * 99 / 100];
  state.counters["sparsity"] = MeasureSparsity(workload.model->weights).overall;
  return absl::OkStatus();
}

absl::Status TimeNetwork(const Workload& workload, benchmark::State& state) {
  SC_ASSIGN_OR_RETURN(const auto model, LoadOnCpu(workload));
  const std::vector<TripletTensor> batches = workload.Batches(state.range(0));
  std::vector<float> logits(state.range(0));
  for ([[maybe_unused]] const auto iteration : state) {
    for (const TripletTensor& batch : batches) {
      SC_RETURN_IF_ERROR(model->Run(batch, std::span(logits).first(batch.events())));
    }
  }
  ReportRate(state, "events_per_second", std::ssize(workload.events) * state.iterations());
  return absl::OkStatus();
}

}  // namespace sparsecore
