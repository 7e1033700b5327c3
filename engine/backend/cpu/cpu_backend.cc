#include "engine/backend/cpu/cpu_backend.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/backend/cpu/scheduler.h"
#include "engine/kernels/kernels.h"
#include "engine/model/forward.h"

namespace sparsecore {
namespace {

class CpuModel final : public LoadedModel {
 public:
  explicit CpuModel(std::shared_ptr<const Model> source)
      : LoadedModel(std::move(source)), scheduled_(ScheduleKernels(model().weights)) {}

  absl::Status Run(const TripletTensor& batch, std::span<float> logits) const override {
    const Weights& weights = scheduled_ ? *scheduled_ : model().weights;
    if (batch.channels() != weights.shape.channels || batch.events() != logits.size()) {
      return absl::InternalError("the batch was not made for this model");
    }
    thread_local Activations arena;
    for (const Tile& tile : batch.tiles()) {
      Forward(kernels_, weights, tile, arena, logits.first(tile.events()));
      logits = logits.subspan(tile.events());
    }
    return absl::OkStatus();
  }

 private:
  const Kernels& kernels_ = FastKernels();
  const std::optional<Weights> scheduled_;
};

class CpuBackend final : public Backend {
 public:
  std::string Describe() const override { return absl::StrCat("cpu (", FastKernelsTarget(), ")"); }

  absl::StatusOr<std::unique_ptr<const LoadedModel>> Load(
      std::shared_ptr<const Model> model) override {
    auto loaded = std::make_unique<const CpuModel>(std::move(model));
    TripletTensor blank;
    blank.Reset(loaded->model().weights.shape.channels);
    blank.AddEvent(kMaxTokens);
    float logit = 0;
    if (absl::Status status = loaded->Run(blank, {&logit, 1}); !status.ok()) return status;
    return loaded;
  }
};

}  // namespace

std::unique_ptr<Backend> CreateCpuBackend() { return std::make_unique<CpuBackend>(); }

}  // namespace sparsecore
