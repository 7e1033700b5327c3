#include <cmath>
#include <vector>

#include "loadtest/benchmarks/benchmarks.h"
#include "trainer/data/selection.h"
#include "trainer/recipe.h"

namespace sparsecore {

absl::Status TimeTrainingStep(const Workload& workload, bool dense, benchmark::State& state) {
  Model model = *workload.model;
  const Shape shape = model.weights.shape;
  if (dense) {
    Mask mask = Mask::Filled(shape, true);
    mask.rows = model.weights.embedding.Mask();
    model.weights = model.weights.Select(mask);
  }
  const Recipe recipe =
      Recipe::For(shape.projects() ? Preset::kLarge : Preset::kCompact).Starting(dense);
  const Selection events = SelectAll(workload.events);
  Random random(1);
  ThreadPool pool(1);
  const Disguises disguises(events, model.parser, random);
  Optimiser optimiser(FastKernels(), model.weights, recipe.moments());
  TrainingStep step(recipe.StepFor(Defence::kPadding), random.Next(), pool, &disguises);
  std::vector<Lesson> batch(recipe.batch);
  const auto run = [&] {
    for (Lesson& lesson : batch) {
      const Example* example = events[random.Below(events.size())];
      lesson = {example, Target::ForLabel(example->is_attack())};
    }
    return step.Run(batch, recipe.rates, optimiser, model);
  };

  run();  // The first step allocates.
  for ([[maybe_unused]] const auto iteration : state) {
    if (!std::isfinite(run())) return absl::InternalError("training diverged");
  }
  ReportRate(state, "events_per_second", std::ssize(batch) * state.iterations());
  state.counters["batch"] = static_cast<double>(batch.size());
  return absl::OkStatus();
}

}  // namespace sparsecore
