#ifndef SPARSECORE_SERVER_MODELS_MODEL_REGISTRY_H_
#define SPARSECORE_SERVER_MODELS_MODEL_REGISTRY_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "engine/backend/backend.h"
#include "engine/open_backend.h"
#include "server/base/metric_page.h"
#include "server/base/time.h"
#include "server/models/live_model.h"
#include "server/store/database.h"
#include "server/store/job_store.h"
#include "server/store/model_store.h"

namespace sparsecore {

struct RegistryOptions {
  std::string store;
  Database::Mode mode = Database::Mode::kReadWrite;
  std::string backend = "cpu";
  CardSettings cards;
  // For the retention rule. The store remembers it, so that every command applies the same rule.
  std::optional<uint32_t> keep_versions;
  ParserSettings blank_parser;  // How events are read until the store has a model.
  Clock clock = absl::Now;
  rocksdb::Env* env = nullptr;  // Replaces the file system in tests.
};

// A version's number. The version is not deleted while any copy of this lives.
using VersionHold = std::shared_ptr<const uint32_t>;

// The versions in a store, a back end, and the version that is live on it. The live version changes
// in one order: load it, which verifies it; record it on disk; publish it. So a failure changes
// nothing, and a crash leaves a whole model. All of that is on the caller's thread. Thread-safe.
class ModelRegistry {
 public:
  // Loads no model, so that a store whose live version is damaged can still be put right.
  ModelRegistry(Database& database, std::unique_ptr<Backend> backend,
                const RegistryOptions& options);

  // Publishes the version that the store names as live.
  absl::Status LoadLive();

  // Publishes, as version 0, a model that knows nothing: it reads events, and scores them 0.
  absl::Status LoadBlank() { return LoadBlank(blank_parser_); }
  absl::Status LoadBlank(const ParserSettings& parser);

  // For a replica: verifies a copy of its primary's live version, and makes it live in place of the
  // last copy.
  absl::Status Mirror(v1::ModelVersion info, absl::string_view model, const v1::Budget& budget);

  // Stores it, and gives the live version new thresholds. No model is loaded.
  absl::Status SetBudget(const v1::Budget& budget);

  absl::StatusOr<v1::Activation> Activate(uint32_t version);
  absl::StatusOr<v1::Activation> Approve(uint32_t version);
  absl::StatusOr<v1::Activation> RollBack();

  // As JobStore::Conclude(), and publishes the candidate if it went live.
  absl::StatusOr<v1::Job> Conclude(const v1::Job& job, const JobResult& result,
                                   bool needs_approval);

  // To and from the bytes of a ModelFile.
  absl::StatusOr<std::string> Export(uint32_t version);
  absl::StatusOr<v1::ModelVersion> Import(absl::string_view bytes, bool activate);

  absl::Status SetPinned(uint32_t version, bool pinned);
  absl::Status Delete(uint32_t version);

  // 0 holds the one that is live now.
  absl::StatusOr<VersionHold> Hold(uint32_t version);

  // These publish nothing. Version 0 is the blank model. A loaded version has the store's budget,
  // and is warm: it has scored an event.
  absl::StatusOr<Model> Decode(const v1::ModelVersion& info) const;
  absl::StatusOr<LoadedVersion> Load(uint32_t version);

  const ModelStore& store() const { return store_; }
  const Backend& backend() const { return *backend_; }
  const LiveModel& live() const { return live_; }

  void AddMetrics(MetricPage& page) const;

 private:
  // Leaves `info` blank.
  absl::StatusOr<LoadedVersion> Prepare(absl::StatusOr<Model> model);
  absl::StatusOr<v1::Activation> SwitchTo(
      uint32_t version, absl::FunctionRef<absl::StatusOr<v1::Activation>()> record)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(change_mutex_);
  void Swap(LoadedVersion next) ABSL_EXCLUSIVE_LOCKS_REQUIRED(change_mutex_);
  std::vector<uint32_t> HeldVersions() ABSL_EXCLUSIVE_LOCKS_REQUIRED(change_mutex_);
  void DeleteExpired() ABSL_EXCLUSIVE_LOCKS_REQUIRED(change_mutex_);

  Database& database_;
  const std::unique_ptr<Backend> backend_;
  const Clock clock_;
  const ParserSettings blank_parser_;

  Mutex change_mutex_;  // Keeps store_ and live_ naming the same version.
  ModelStore store_{database_};
  LiveModel live_;
  std::vector<std::weak_ptr<const uint32_t>> holds_ ABSL_GUARDED_BY(change_mutex_);
  std::atomic<uint64_t> swaps_ = 0;
  std::atomic<uint64_t> load_failures_ = 0;
};

struct StoreAndRegistry {
  static absl::StatusOr<StoreAndRegistry> Open(const RegistryOptions& options);

  std::unique_ptr<Database> database;
  std::unique_ptr<ModelRegistry> registry;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_MODELS_MODEL_REGISTRY_H_
