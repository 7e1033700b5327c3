#ifndef SPARSECORE_ENGINE_BACKEND_BACKEND_H_
#define SPARSECORE_ENGINE_BACKEND_BACKEND_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/backend/device_trainer.h"
#include "engine/model/model.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

// One card. Counts are since the back end was created.
struct DeviceState {
  int id = 0;
  absl::Status health;  // Why it is out of service, if it is.
  uint64_t batches = 0;
  uint64_t events = 0;
  uint64_t faults = 0;   // Times that it went out of service.
  uint64_t retries = 0;  // Attempts to bring it back.
  size_t model_bytes = 0;
  uint64_t training_steps = 0;
  std::string gather;  // For people: what gathers its embedding rows, and why.
};

// Events that the CPU scored in a card's place, by cause.
struct CpuFallbacks {
  uint64_t device = 0;    // The card failed, or none was in service.
  uint64_t overflow = 0;  // The arithmetic left the range of fp16.
  uint64_t size = 0;      // Its tile had more features than a batch has room for.

  uint64_t total() const { return device + overflow + size; }
};

// The cards of a back end, as their operator sees them. Thread-safe.
class Devices {
 public:
  using Watcher = std::function<void(const DeviceState&)>;

  virtual ~Devices() = default;

  virtual std::vector<DeviceState> states() const = 0;
  virtual CpuFallbacks fallbacks() const = 0;

  // Tells `watcher` of each card that is out of service now, and from then on of each that fails,
  // fails again or comes back. Calls come one at a time. It replaces the earlier watcher, which
  // is not called again; null only does that.
  virtual void Watch(Watcher watcher) = 0;

  // On the least busy card. It must not outlive the back end.
  virtual absl::StatusOr<std::unique_ptr<DeviceTrainer>> OpenTrainer() = 0;
};

// A model made ready to run on one back end. Immutable and thread-safe.
class LoadedModel {
 public:
  explicit LoadedModel(std::shared_ptr<const Model> model) : model_(std::move(model)) {}
  virtual ~LoadedModel() = default;

  const Model& model() const { return *model_; }

  // Writes one logit for each event of `batch`.
  virtual absl::Status Run(const TripletTensor& batch, std::span<float> logits) const = 0;

  // How many events it would like at once, from all callers together. 0 if it does not mind.
  virtual int full_batch() const { return 0; }

 private:
  std::shared_ptr<const Model> model_;
};

// Somewhere to run models. Thread-safe. It must outlive the models that it loads.
class Backend {
 public:
  virtual ~Backend() = default;

  // For people: the device and, on a CPU, the instruction set.
  virtual std::string Describe() const = 0;

  // Null if it has none but the CPU.
  virtual Devices* devices() const { return nullptr; }

  // Slow: keep it off the request path. The result has been run once, so its memory is warm.
  virtual absl::StatusOr<std::unique_ptr<const LoadedModel>> Load(
      std::shared_ptr<const Model> model) = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BACKEND_BACKEND_H_
