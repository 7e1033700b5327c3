#include "engine/backend/ascend/model/probe.h"

#include "engine/backend/made_up.h"
#include "engine/base/random.h"
#include "engine/base/status.h"

namespace sparsecore::ascend {

absl::StatusOr<Probe> Probe::For(const LoadedModel& on_cpu, int64_t tokens) {
  constexpr size_t kEvents = 15;  // Odd, so that neighbouring tiles of a batch differ.
  Random random(tokens);
  Probe probe = {.logits = std::vector<float>(kEvents)};
  for (float& logit : probe.logits) {
    const size_t length = probe.events.empty() ? tokens : 1 + random.Below(tokens);
    const TripletTensor batch = MadeUpBatch(on_cpu.model().weights.embedding, {&length, 1}, random);
    SC_RETURN_IF_ERROR(on_cpu.Run(batch, {&logit, 1}));
    probe.events.push_back(batch.tiles().front());
  }
  return probe;
}

std::vector<Tile> Probe::Batch(size_t count) const {
  std::vector<Tile> tiles(count);
  for (size_t index = 0; index < count; ++index) tiles[index] = events[index % events.size()];
  return tiles;
}

std::optional<size_t> Probe::FirstWrong(std::span<const float> given) const {
  constexpr float kOutlierTimes = 5;
  std::optional<size_t> outlier;
  for (size_t index = 0; index < given.size(); ++index) {
    const size_t event = index % logits.size();
    if (LogitsAgree(logits[event], given[index])) continue;
    if (outlier.value_or(event) != event) return index;
    if (!LogitsAgree(logits[event], given[index], kOutlierTimes)) return index;
    outlier = event;
  }
  return std::nullopt;
}

}  // namespace sparsecore::ascend
