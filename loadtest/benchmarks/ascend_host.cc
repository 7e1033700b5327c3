#include <cstddef>
#include <optional>
#include <vector>

#include "engine/backend/ascend/model/dense_model.h"
#include "engine/backend/ascend/model/padded_batch.h"
#include "engine/base/random.h"
#include "loadtest/benchmarks/benchmarks.h"

namespace sparsecore {

absl::Status TimeHostForCard(const Workload& workload, bool with_kernel, benchmark::State& state) {
  using ascend::BatchShape;
  const BatchShape limit = {ascend::kEventCounts.back(), ascend::kTokenCounts.back()};
  const auto model = ascend::DenseModel::From(workload.model->weights);
  const std::vector<TripletTensor> batches = workload.Batches(state.range(0));
  std::vector<std::byte> inputs(limit.most_bytes());
  std::vector<ascend::Half> results(limit.events * model.hidden.outputs);
  Random random(1);
  for (ascend::Half& result : results) {
    result = ascend::ToHalf(static_cast<float>(random.Uniform(-1, 1)));
  }

  int64_t events = 0;
  size_t next = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    const TripletTensor& batch = batches[next++ % batches.size()];
    const std::vector<Tile> queued(batch.tiles().begin(), batch.tiles().end());
    const std::vector<const Tile*> tiles = AddressesOf(queued);
    const std::optional<BatchShape> shape = BatchShape::For(ascend::BatchSize::Of(tiles), limit);
    if (!shape) return absl::InvalidArgumentError("these events need smaller batches");
    benchmark::DoNotOptimize(with_kernel ? PackTriplets(tiles, *shape, inputs.data())
                                         : PackBags(tiles, model.slots, *shape, inputs.data()));
    for (size_t event = 0; event < batch.events(); ++event) {
      benchmark::DoNotOptimize(model.Logit(&results[event * model.hidden.outputs]));
    }
    events += static_cast<int64_t>(batch.events());
  }
  ReportRate(state, "events_per_second", events);
  return absl::OkStatus();
}

}  // namespace sparsecore
