#ifndef SPARSECORE_ENGINE_BACKEND_BACKEND_H_
#define SPARSECORE_ENGINE_BACKEND_BACKEND_H_

#include <memory>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/model/model.h"
#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {

class Devices;

// A model made ready to run on one back end. Immutable and thread-safe.
class LoadedModel {
 public:
  explicit LoadedModel(std::shared_ptr<const Model> model) : model_(std::move(model)) {}
  virtual ~LoadedModel() = default;

  const Model& model() const { return *model_; }

  // Writes one logit for each event of `batch`.
  virtual absl::Status Run(const TripletTensor& batch, std::span<float> logits) const = 0;

 private:
  std::shared_ptr<const Model> model_;
};

// Somewhere to run models. Thread-safe. It must outlive the models that it loads.
class Backend {
 public:
  // `name` is "cpu", "ascend", or "auto" for an Ascend card if one works and else the CPU.
  static absl::StatusOr<std::unique_ptr<Backend>> Create(absl::string_view name);
  // Lets go of any vendor's libraries. Call it once every back end is gone, before main() returns.
  static void ShutDownAll();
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
