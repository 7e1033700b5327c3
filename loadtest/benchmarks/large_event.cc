#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "engine/model/sparsity.h"
#include "engine/scorer.h"
#include "trainer/recipe.h"
#include "trainer/sparsify/pruning.h"

namespace sparsecore {
namespace {

// The `large` preset with random weights: speed depends on how many are live, not on their values.
std::shared_ptr<const Model> LargeModel(bool dense) {
  const Recipe recipe = Recipe::For(Preset::kLarge);
  Random random(1);
  Weights weights =
      InitialWeights(recipe.shape, std::vector<bool>(recipe.shape.channels, true), random);
  if (!dense) weights = weights.Select(KeepLargest(weights, BudgetFor(recipe.shape, {})));
  return std::make_shared<const Model>(
      Model{.features = {.channels = recipe.shape.channels, .max_tokens = recipe.max_tokens},
            .weights = std::move(weights)});
}

// Has more fields than there are tokens, and so fills them all.
Record WideRecord(Random& random) {
  Record record;
  record.Add("source", "plc-1");
  for (size_t i = 0; i < 2 * kMaxTokens; ++i) {
    record.Add(absl::StrCat("tag", i), absl::StrCat(random.Below(1000)));
  }
  return record;
}

// One event at a time, from its fields to its score, on one core.
void TimeLargeEvent(benchmark::State& state, bool dense) {
  const std::unique_ptr<Backend> backend = Backend::Create("cpu").value();
  const std::unique_ptr<const LoadedModel> model = backend->Load(LargeModel(dense)).value();
  Random random(2);
  History history;
  Scorer scorer;
  std::vector<double> millis;
  for ([[maybe_unused]] const auto iteration : state) {
    const Record record = WideRecord(random);
    const auto start = std::chrono::steady_clock::now();
    scorer.Start(*model);
    if (!scorer.Add(record, history).ok() || !scorer.Finish().ok()) {
      return state.SkipWithError("the event was not scored");
    }
    const auto elapsed = std::chrono::steady_clock::now() - start;
    millis.push_back(std::chrono::duration<double, std::milli>(elapsed).count());
  }
  std::ranges::sort(millis);
  state.counters["p50_ms"] = millis[millis.size() / 2];
  state.counters["p99_ms"] = millis[millis.size() * 99 / 100];
  state.counters["sparsity"] = MeasureSparsity(model->model().weights).overall;
}

BENCHMARK_CAPTURE(TimeLargeEvent, sparse, false)
    ->Name("large_event/sparse")
    ->Iterations(1000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(TimeLargeEvent, dense, true)
    ->Name("large_event/dense")
    ->Iterations(200)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace sparsecore
