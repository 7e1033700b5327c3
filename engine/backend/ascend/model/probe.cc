#include "engine/backend/ascend/model/probe.h"

#include "engine/base/random.h"
#include "engine/base/status.h"

namespace sparsecore::ascend {

absl::StatusOr<Probe> Probe::For(const LoadedModel& on_cpu, int64_t tokens) {
  constexpr size_t kEvents = 15;  // Odd, so that neighbouring tiles of a batch differ.
  constexpr size_t kFeaturesPerToken = 10;
  static_assert(kFeaturesPerToken * kMaxTokens > kRowsPerSlab, "a second slab is to be tried too");

  const EmbeddingTable& table = on_cpu.model().weights.embedding;
  std::vector<uint32_t> channels;
  for (uint32_t channel = 0; channel < table.channels(); ++channel) {
    if (table.slots[channel] != EmbeddingTable::kPruned) channels.push_back(channel);
  }
  Random random(tokens);
  random.Shuffle(channels);

  TripletTensor batch;
  batch.Reset(table.channels());
  for (size_t event = 0, next = 0; event < kEvents; ++event) {
    const size_t length = event == 0 ? tokens : 1 + random.Below(tokens);
    batch.AddEvent(length);
    for (size_t feature = 0; feature < length * kFeaturesPerToken; ++feature) {
      batch.Add(feature % length, channels[next++ % channels.size()],
                static_cast<float>(random.Uniform(0.1, 1)));
    }
  }
  Probe probe = {GatherEvents(batch, table), std::vector<float>(kEvents)};
  SC_RETURN_IF_ERROR(on_cpu.Run(batch, probe.logits));
  return probe;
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
