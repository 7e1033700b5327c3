#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_DEVICE_TRAINING_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_DEVICE_TRAINING_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/backend/ascend/card/device_stream.h"
#include "engine/backend/ascend/model/device_network.h"
#include "engine/backend/ascend/model/parameter_layout.h"
#include "engine/backend/device_trainer.h"

namespace sparsecore::ascend {

// A training's fp32 arrays on the card. Each starts as the ParameterLayout says. The first three go
// on with the embedding rows that are trained, and kMaster ends with those that are live.
//
// The network runs with kFrozen + kMaster * kIsLive. So Adam never touches a frozen weight.
enum class Array : uint8_t { kMaster, kMean, kVariance, kIsTrained, kIsLive, kFrozen, kCount };

// A batch, as the card takes it. The embedding is a sum of bags in both directions.
struct TrainingBatch {
  struct OwnedBags {
    std::vector<int32_t> offsets;
    std::vector<int32_t> ids;
    std::vector<float> weights;
  };

  BatchShape shape;
  std::vector<Half> mask;
  OwnedBags by_token;         // Of rows of kMaster's table.
  std::vector<int32_t> rows;  // The trained ones that the batch uses, each once.
  OwnedBags by_row;           // For each of those, of tokens.
};

// One training on a card. It is used on one thread, whose stream it borrows. See DeviceTrainer.
class DeviceTraining {
 public:
  explicit DeviceTraining(DeviceStream& stream) : stream_(stream) {}

  // The counts include EmbeddingTable::kPruned. Write() every array afterwards.
  absl::Status Allocate(const ParameterLayout& layout, int64_t trained_rows, int64_t live_rows);
  absl::Status Write(Array array, int64_t start, std::span<const float> values);
  absl::Status Read(Array array, int64_t start, std::span<float> values);

  absl::StatusOr<std::vector<float>> Forward(const TrainingBatch& batch);
  absl::StatusOr<bool> Update(std::span<const float> d_logits, float loss_scale,
                              const AdamSteps& steps);

 private:
  const Tensor& Whole(Array array) const { return arrays_[static_cast<size_t>(array)]; }
  Tensor Linears(Array array) const { return Whole(array).First(layout_.size); }
  Tensor Table(Array array) const;
  DeviceBags Upload(const TrainingBatch::OwnedBags& bags);
  void AdamOnLinears(int64_t start, int64_t end, const Tensor& gradient, const AdamStep& step);
  void AdamOnRows(const Tensor& gradient, const AdamStep& step);

  DeviceStream& stream_;
  ParameterLayout layout_;

  Scratch lasting_;  // Holds all from here to `scratch_`.
  std::array<Tensor, static_cast<size_t>(Array::kCount)> arrays_;
  Tensor gradient_;  // fp16
  NormScale scale_;
  Tensor zero_;  // fp32 [1], as is the next.
  Tensor late_step_;

  Scratch scratch_;  // Holds a step's, from one Forward() to the next.
  std::optional<Operators> ops_;
  std::optional<DeviceNetwork> network_;
  Tensor rows_;
  DeviceBags by_row_;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_DEVICE_TRAINING_H_
