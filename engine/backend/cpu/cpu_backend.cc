#include "engine/backend/cpu/cpu_backend.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/kernels/kernels.h"
#include "engine/model/forward.h"

namespace sparsecore {

KernelKind ChooseKernel(const BlockMatrix& matrix, const KernelCosts& costs) {
  const double conversion = matrix.dense() ? 0 : costs.conversion / costs.strips;
  const double dense = static_cast<double>(matrix.capacity()) * (1 + conversion);
  const double sparse = static_cast<double>(matrix.blocks()) * costs.sparse_block;
  return sparse < dense ? KernelKind::kSparse : KernelKind::kDense;
}

std::optional<Weights> ScheduleKernels(const Weights& weights, const KernelCosts& costs) {
  std::optional<Weights> scheduled;
  for (size_t i = 0; i < weights.matrices.size(); ++i) {
    const BlockMatrix& matrix = weights.matrices[i];
    if (matrix.dense() || ChooseKernel(matrix, costs) == KernelKind::kSparse) continue;
    if (!scheduled) scheduled = weights;
    scheduled->matrices[i] = matrix.Select(std::vector<bool>(matrix.capacity(), true));
  }
  return scheduled;
}

namespace {

Int8Matrices RoundWideMatrices(const Weights& weights, const Kernels& kernels) {
  constexpr size_t kLeastInputs = 512;
  Int8Matrices rounded(weights.matrices.size());
  for (size_t i = 0; i < rounded.size() && kernels.int8_product != nullptr; ++i) {
    if (weights.matrices[i].inputs >= kLeastInputs) {
      rounded[i] = Int8Matrix::From(weights.matrices[i]);
    }
  }
  return rounded;
}

class CpuModel final : public LoadedModel {
 public:
  CpuModel(std::shared_ptr<const Model> source, std::optional<Weights> scheduled,
           Precision precision)
      : LoadedModel(std::move(source)),
        scheduled_(std::move(scheduled)),
        int8_(precision == Precision::kFloat ? Int8Matrices()
                                             : RoundWideMatrices(model().weights, kernels_)) {}

  absl::Status Run(const TripletTensor& batch, std::span<float> logits) const override {
    const Weights& weights = scheduled_ ? *scheduled_ : model().weights;
    if (batch.channels() != weights.shape.channels || batch.events() != logits.size()) {
      return absl::InternalError("the batch was not made for this model");
    }
    thread_local Activations arena;
    for (const Tile& tile : batch.tiles()) {
      Forward(kernels_, weights, tile, arena, logits.first(tile.events()), int8_);
      logits = logits.subspan(tile.events());
    }
    return absl::OkStatus();
  }

 private:
  const Kernels& kernels_ = FastKernels();
  const std::optional<Weights> scheduled_;
  const Int8Matrices int8_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(Precision precision) : precision_(precision) {}

  std::string Describe() const override { return absl::StrCat("cpu (", FastKernelsTarget(), ")"); }

  absl::StatusOr<std::unique_ptr<const LoadedModel>> Load(
      std::shared_ptr<const Model> model) override {
    auto loaded =
        std::make_unique<const CpuModel>(model, ScheduleKernels(model->weights), precision_);
    TripletTensor blank;
    blank.Reset(loaded->model().weights.shape.channels);
    blank.AddEvent(kMaxTokens);
    float logit = 0;
    if (absl::Status status = loaded->Run(blank, {&logit, 1}); !status.ok()) return status;
    return loaded;
  }

 private:
  const Precision precision_;
};

}  // namespace

std::unique_ptr<Backend> CreateCpuBackend(Precision precision) {
  return std::make_unique<CpuBackend>(precision);
}

std::unique_ptr<const LoadedModel> BorrowOnCpu(const Model& model) {
  return std::make_unique<const CpuModel>(std::shared_ptr<const Model>(&model, [](const Model*) {}),
                                          std::nullopt, Precision::kFastest);
}

}  // namespace sparsecore
