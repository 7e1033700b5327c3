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
  // `name` is "cpu".
  static absl::StatusOr<std::unique_ptr<Backend>> Create(absl::string_view name);
  virtual ~Backend() = default;

  // For people: the device and, on a CPU, the instruction set.
  virtual std::string Describe() const = 0;

  // Slow: keep it off the request path. The result has been run once, so its memory is warm.
  virtual absl::StatusOr<std::unique_ptr<const LoadedModel>> Load(
      std::shared_ptr<const Model> model) = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BACKEND_BACKEND_H_
