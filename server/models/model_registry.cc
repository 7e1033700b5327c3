#include "server/models/model_registry.h"

#include <utility>

#include "engine/base/status.h"
#include "engine/model/model_codec.h"

namespace sparsecore {

ModelRegistry::ModelRegistry(std::unique_ptr<Database> database, std::unique_ptr<Backend> backend,
                             std::function<absl::Time()> clock)
    : database_(std::move(database)),
      backend_(std::move(backend)),
      clock_(std::move(clock)),
      store_(*database_) {}

absl::StatusOr<std::unique_ptr<ModelRegistry>> ModelRegistry::Open(const RegistryOptions& options) {
  SC_ASSIGN_OR_RETURN(auto backend, Backend::Create(options.backend));
  SC_ASSIGN_OR_RETURN(auto database, Database::Open(options.store, options.mode));
  return std::unique_ptr<ModelRegistry>(
      new ModelRegistry(std::move(database), std::move(backend), options.clock));
}

absl::StatusOr<LoadedVersion> ModelRegistry::Load(uint32_t version) {
  LoadedVersion result;
  SC_ASSIGN_OR_RETURN(result.info, store_.GetVersion(version));
  SC_ASSIGN_OR_RETURN(const std::string bytes, store_.ReadModel(result.info));
  absl::StatusOr<Model> model = DecodeModel(bytes);
  if (!model.ok()) {
    return WithContext(model.status(),
                       absl::StrCat("model version ", version, " in ", database_->path()));
  }
  SC_ASSIGN_OR_RETURN(result.loaded,
                      backend_->Load(std::make_shared<const Model>(*std::move(model))));
  return result;
}

absl::Status ModelRegistry::LoadLive() {
  const std::lock_guard lock(change_mutex_);
  SC_ASSIGN_OR_RETURN(const v1::Activation live, store_.Live());
  SC_ASSIGN_OR_RETURN(LoadedVersion loaded, Load(live.version()));
  live_.Publish(std::move(loaded));
  return absl::OkStatus();
}

absl::StatusOr<v1::Activation> ModelRegistry::Activate(uint32_t version) {
  const std::lock_guard lock(change_mutex_);
  SC_ASSIGN_OR_RETURN(LoadedVersion loaded, Load(version));
  SC_ASSIGN_OR_RETURN(v1::Activation activation, store_.Activate(version, clock_()));
  live_.Publish(std::move(loaded));
  return activation;
}

absl::StatusOr<v1::Activation> ModelRegistry::RollBack() {
  const std::lock_guard lock(change_mutex_);
  SC_ASSIGN_OR_RETURN(const v1::Activation target, store_.RollbackTarget());
  SC_ASSIGN_OR_RETURN(LoadedVersion loaded, Load(target.version()));
  SC_ASSIGN_OR_RETURN(v1::Activation activation, store_.RollBack(clock_()));
  live_.Publish(std::move(loaded));
  return activation;
}

}  // namespace sparsecore
