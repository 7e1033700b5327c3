#include "cli/selftest/speed.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "cli/output/format.h"
#include "engine/backend/cpu/cpu_backend.h"
#include "engine/backend/made_up.h"
#include "engine/base/status.h"
#include "server/base/time.h"
#include "server/models/version_info.h"
#include "server/scoring/scoring_queue.h"
#include "trainer/sparsify/pruning.h"

namespace sparsecore {
namespace {

absl::StatusOr<NetworkSpeed> TimeNetwork(Backend& backend, Preset preset, absl::Duration period) {
  const Recipe recipe = Recipe::For(preset);
  Random random(1);
  Model model = recipe.Blank({});
  model.weights = MadeUpWeights(recipe.shape, 1 - SparsityTargets().overall, random);
  SC_ASSIGN_OR_RETURN(const auto loaded,
                      backend.Load(std::make_shared<const Model>(std::move(model))));
  const std::vector<size_t> lengths(std::max(loaded->full_batch(), QueueOptions().batch_events),
                                    recipe.max_tokens);
  const TripletTensor batch = MadeUpBatch(loaded->model().weights.embedding, lengths, random);

  std::vector<float> logits(batch.events());
  std::vector<absl::Duration> times;
  absl::Duration total;
  while (total < period) {
    const absl::Time start = SteadyNow();
    SC_RETURN_IF_ERROR(loaded->Run(batch, logits));
    total += times.emplace_back(SteadyNow() - start);
  }
  std::ranges::sort(times);
  return NetworkSpeed{
      std::string(Name(preset)), backend.devices() == nullptr ? "cpu" : "card", batch.events(),
      static_cast<double>(times.size() * batch.events()) / absl::ToDoubleSeconds(total),
      absl::ToDoubleMilliseconds(times[times.size() * 99 / 100])};
}

}  // namespace

absl::StatusOr<std::vector<NetworkSpeed>> CompareSpeeds(Backend& cards,
                                                        std::span<const Preset> presets,
                                                        absl::Duration period) {
  const std::unique_ptr<Backend> cpu = CreateCpuBackend();
  std::vector<NetworkSpeed> speeds;
  for (const Preset preset : presets) {
    for (Backend* backend : {&cards, cpu.get()}) {
      SC_ASSIGN_OR_RETURN(speeds.emplace_back(), TimeNetwork(*backend, preset, period));
    }
  }
  return speeds;
}

std::string SpeedTable(std::span<const NetworkSpeed> speeds) {
  TableRows rows = {{"network", "on", "batch", "events a second", "p99 ms"}};
  for (const auto& [preset, on, batch, events_per_second, p99_ms] : speeds) {
    rows.push_back({preset, on, std::to_string(batch), WithCommas(std::llround(events_per_second)),
                    absl::StrFormat("%.2f", p99_ms)});
  }
  return FormatTable("<<>>>", rows);
}

}  // namespace sparsecore
