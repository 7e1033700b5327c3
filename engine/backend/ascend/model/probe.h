#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PROBE_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PROBE_H_

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/backend/ascend/model/padded_batch.h"
#include "engine/backend/backend.h"

namespace sparsecore::ascend {

// How far a logit from fp16 may lie from the CPU's.
inline constexpr float kLogitTolerance = 0.1F;
inline constexpr float kLogitToleranceShare = 0.02F;

inline bool LogitsAgree(float cpu, float device, float times = 1) {
  return std::abs(device - cpu) <= times * (kLogitTolerance + kLogitToleranceShare * std::abs(cpu));
}

// Made-up events of a model's live features, with the logits that the CPU gives them. The first is
// as long as the probe allows, so any batch that starts with it is padded to that many tokens.
struct Probe {
  static absl::StatusOr<Probe> For(const LoadedModel& on_cpu, int64_t tokens);

  // Goes round `events`.
  std::vector<Tile> Batch(size_t count) const;

  // Of a card's logits for such a batch, the first that shows it to be wrong.
  // Now and then an event sits where attention tips over, and magnifies any rounding. That must not
  // keep a sound model out, so one of them may be five times as far off.
  std::optional<size_t> FirstWrong(std::span<const float> given) const;

  std::vector<Tile> events;  // One in each.
  std::vector<float> logits;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PROBE_H_
