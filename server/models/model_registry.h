#ifndef SPARSECORE_SERVER_MODELS_MODEL_REGISTRY_H_
#define SPARSECORE_SERVER_MODELS_MODEL_REGISTRY_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "engine/backend/backend.h"
#include "server/models/live_model.h"
#include "server/store/database.h"
#include "server/store/model_store.h"

namespace sparsecore {

struct RegistryOptions {
  std::string store;
  Database::Mode mode = Database::Mode::kReadWrite;
  std::string backend = "cpu";
  std::function<absl::Time()> clock = absl::Now;
};

// An open store, a back end, and the version that is live on it. The live version changes in one
// order: load it, which verifies it; record it on disk; publish it. So a failure changes nothing,
// and a crash leaves a whole model. Thread-safe.
class ModelRegistry {
 public:
  // Loads no model, so that a store whose live version is damaged can still be put right.
  static absl::StatusOr<std::unique_ptr<ModelRegistry>> Open(const RegistryOptions& options);

  // Publishes the version that the store names as live.
  absl::Status LoadLive();

  absl::StatusOr<v1::Activation> Activate(uint32_t version);
  absl::StatusOr<v1::Activation> RollBack();

  Database& database() { return *database_; }
  const ModelStore& store() const { return store_; }
  const Backend& backend() const { return *backend_; }
  const LiveModel& live() const { return live_; }

 private:
  ModelRegistry(std::unique_ptr<Database> database, std::unique_ptr<Backend> backend,
                std::function<absl::Time()> clock);

  absl::StatusOr<LoadedVersion> Load(uint32_t version);

  const std::unique_ptr<Database> database_;
  const std::unique_ptr<Backend> backend_;
  const std::function<absl::Time()> clock_;
  std::mutex change_mutex_;  // Keeps store_ and live_ naming the same version.
  ModelStore store_;
  LiveModel live_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_MODELS_MODEL_REGISTRY_H_
