#include "server/models/model_registry.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "engine/base/hash.h"
#include "engine/base/status.h"
#include "engine/model/model_codec.h"
#include "engine/open_backend.h"
#include "engine/scorer.h"
#include "server/base/text.h"
#include "server/models/backend_watch.h"
#include "server/models/model_file.h"
#include "server/models/version_info.h"
#include "server/store/mirror_store.h"
#include "spdlog/spdlog.h"
#include "trainer/recipe.h"

namespace sparsecore {
namespace {

// Whatever a back end leaves until its first run is paid for here, and a failure shows here.
absl::Status WarmUp(const LoadedModel& model) {
  Record record;
  record.Add(kRawLineField, "pump 3 pressure high");
  Scorer scorer;
  scorer.Start(model, {});
  SC_RETURN_IF_ERROR(scorer.Add(record, Snapshot()));
  SC_RETURN_IF_ERROR(scorer.Finish().status());
  if (!scorer.results()[0].overflowed) return absl::OkStatus();
  return absl::InternalError("the model's arithmetic overflowed; activate another version");
}

absl::StatusOr<std::unique_ptr<const LoadedModel>> LoadWarm(Backend& backend,
                                                            absl::StatusOr<Model> model) {
  if (!model.ok()) return model.status();
  SC_ASSIGN_OR_RETURN(std::unique_ptr<const LoadedModel> loaded,
                      backend.Load(std::make_shared<const Model>(*std::move(model))));
  SC_RETURN_IF_ERROR(WarmUp(*loaded));
  return loaded;
}

}  // namespace

absl::StatusOr<StoreAndRegistry> StoreAndRegistry::Open(const RegistryOptions& options) {
  SC_ASSIGN_OR_RETURN(auto backend, OpenBackend(options.backend, options.cards));
  SC_ASSIGN_OR_RETURN(auto database, Database::Open(options.store, options.mode, options.env));
  if (options.keep_versions) {
    SC_RETURN_IF_ERROR(ModelStore(*database).SetKeepVersions(*options.keep_versions));
  }
  auto registry = std::make_unique<ModelRegistry>(*database, std::move(backend), options);
  return StoreAndRegistry{std::move(database), std::move(registry)};
}

ModelRegistry::ModelRegistry(Database& database, std::unique_ptr<Backend> backend,
                             const RegistryOptions& options)
    : database_(database),
      backend_(std::move(backend)),
      clock_(options.clock),
      blank_parser_(options.blank_parser) {}

absl::StatusOr<Model> ModelRegistry::Decode(const v1::ModelVersion& info) const {
  if (info.version() == 0) return Recipe::For(Preset::kCompact).Blank(blank_parser_);
  SC_ASSIGN_OR_RETURN(const std::string bytes, store_.ReadModel(info));
  absl::StatusOr<Model> model = DecodeModel(bytes);
  if (model.ok()) return model;
  return WithContext(model.status(),
                     absl::StrCat("model version ", info.version(), " in ", database_.path()));
}

absl::StatusOr<LoadedVersion> ModelRegistry::Prepare(absl::StatusOr<Model> model) {
  SC_ASSIGN_OR_RETURN(const v1::Budget budget, store_.GetBudget());
  auto loaded = LoadWarm(*backend_, std::move(model));
  if (!loaded.ok()) {
    ++load_failures_;
    return loaded.status();
  }
  LoadedVersion version = {.loaded = *std::move(loaded)};
  version.SetBudget(FromProto(budget));
  return version;
}

absl::StatusOr<LoadedVersion> ModelRegistry::Load(uint32_t version) {
  SC_ASSIGN_OR_RETURN(v1::ModelVersion info, store_.GetVersion(version));
  SC_ASSIGN_OR_RETURN(LoadedVersion loaded, Prepare(Decode(info)));
  loaded.info = std::move(info);
  return loaded;
}

absl::Status ModelRegistry::LoadLive() {
  const MutexLock lock(change_mutex_);
  SC_ASSIGN_OR_RETURN(const v1::Activation live, store_.Live());
  SC_ASSIGN_OR_RETURN(LoadedVersion loaded, Load(live.version()));
  live_.Publish(std::move(loaded));
  return absl::OkStatus();
}

absl::Status ModelRegistry::LoadBlank(const ParserSettings& parser) {
  const MutexLock lock(change_mutex_);
  SC_ASSIGN_OR_RETURN(LoadedVersion loaded, Prepare(Recipe::For(Preset::kCompact).Blank(parser)));
  DescribeModel(loaded.model(), loaded.info);
  live_.Publish(std::move(loaded));
  return absl::OkStatus();
}

absl::Status ModelRegistry::Mirror(v1::ModelVersion info, absl::string_view model,
                                   const v1::Budget& budget) {
  absl::StatusOr<Model> decoded = HashBytes(model) == info.checksum()
                                      ? DecodeModel(model)
                                      : absl::DataLossError("it fails its checksum");

  const MutexLock lock(change_mutex_);
  absl::StatusOr<LoadedVersion> loaded = Prepare(std::move(decoded));
  if (!loaded.ok()) {
    return WithContext(loaded.status(),
                       absl::StrCat("the primary's version ", info.version(), " is refused"));
  }
  SC_ASSIGN_OR_RETURN(loaded->info,
                      PutMirrored(database_, std::move(info), model, budget, clock_()));
  loaded->SetBudget(FromProto(budget));
  Swap(*std::move(loaded));
  return absl::OkStatus();
}

absl::Status ModelRegistry::SetBudget(const v1::Budget& budget) {
  const MutexLock lock(change_mutex_);
  SC_RETURN_IF_ERROR(store_.SetBudget(budget));
  if (live_.Pin() == nullptr) return absl::OkStatus();
  LoadedVersion next = *live_.Pin();
  next.SetBudget(FromProto(budget));
  live_.Publish(std::move(next));
  return absl::OkStatus();
}

absl::StatusOr<v1::Activation> ModelRegistry::Activate(uint32_t version) {
  const MutexLock lock(change_mutex_);
  if (version == 0) {
    SC_ASSIGN_OR_RETURN(const v1::Activation live, store_.Live());
    version = live.version();
  }
  return SwitchTo(version, [&] { return store_.Activate(version, clock_()); });
}

absl::StatusOr<v1::Activation> ModelRegistry::Approve(uint32_t version) {
  const MutexLock lock(change_mutex_);
  return SwitchTo(version, [&] { return store_.Approve(version, clock_()); });
}

absl::StatusOr<v1::Activation> ModelRegistry::RollBack() {
  const MutexLock lock(change_mutex_);
  SC_ASSIGN_OR_RETURN(const v1::Activation target, store_.RollbackTarget());
  return SwitchTo(target.version(), [&] { return store_.RollBack(clock_()); });
}

absl::StatusOr<v1::Job> ModelRegistry::Conclude(const v1::Job& job, const JobResult& result,
                                                bool needs_approval) {
  const MutexLock lock(change_mutex_);
  // From its bytes, so that it scores now as it will after a restart.
  SC_ASSIGN_OR_RETURN(LoadedVersion loaded, Prepare(DecodeModel(result.model)));
  SC_ASSIGN_OR_RETURN(auto concluded,
                      JobStore(database_).Conclude(job, result, needs_approval, clock_()));
  if (concluded.job.state() == v1::Job::PROMOTED) {
    loaded.info = std::move(concluded.candidate);
    Swap(std::move(loaded));
  }
  DeleteExpired();
  return std::move(concluded.job);
}

absl::StatusOr<std::string> ModelRegistry::Export(uint32_t version) {
  SC_ASSIGN_OR_RETURN(const VersionHold hold, Hold(version));
  ModelFile file;
  SC_ASSIGN_OR_RETURN(file.info, store_.GetVersion(*hold));
  SC_ASSIGN_OR_RETURN(file.model, store_.ReadModel(file.info));
  SC_ASSIGN_OR_RETURN(StoredMemory stored, ReadMemory(database_, *hold));
  file.memory = std::move(stored.memory);
  return EncodeModelFile(std::move(file));
}

absl::StatusOr<v1::ModelVersion> ModelRegistry::Import(absl::string_view bytes, bool activate) {
  SC_ASSIGN_OR_RETURN(ModelFile file, DecodeModelFile(bytes));
  const MutexLock lock(change_mutex_);
  SC_ASSIGN_OR_RETURN(LoadedVersion loaded, Prepare(DecodeModel(file.model)));
  DescribeModel(loaded.model(), file.info);

  activate = activate || absl::IsNotFound(store_.Live().status());
  SC_ASSIGN_OR_RETURN(v1::ModelVersion info,
                      store_.AddImported(std::move(file.info), file.model, std::move(file.memory),
                                         activate, clock_()));
  if (activate) {
    loaded.info = info;
    Swap(std::move(loaded));
  }
  DeleteExpired();
  return info;
}

absl::Status ModelRegistry::SetPinned(uint32_t version, bool pinned) {
  return store_.SetPinned(version, pinned);
}

absl::Status ModelRegistry::Delete(uint32_t version) {
  {
    const MutexLock lock(change_mutex_);
    if (absl::c_linear_search(HeldVersions(), version)) {
      return absl::FailedPreconditionError(
          absl::StrCat("version ", version,
                       " is in use by a job, an export or shadow scoring; wait for it or stop it"));
    }
    SC_RETURN_IF_ERROR(store_.Delete(version));
  }
  database_.Compact();  // Whoever deletes a version wants the room.
  return absl::OkStatus();
}

absl::StatusOr<VersionHold> ModelRegistry::Hold(uint32_t version) {
  const MutexLock lock(change_mutex_);
  if (version == 0) {
    SC_ASSIGN_OR_RETURN(const v1::Activation live, store_.Live());
    version = live.version();
  }
  SC_RETURN_IF_ERROR(store_.GetVersion(version).status());
  VersionHold hold = std::make_shared<const uint32_t>(version);
  std::erase_if(holds_, [](const auto& earlier) { return earlier.expired(); });
  holds_.push_back(hold);
  return hold;
}

absl::StatusOr<v1::Activation> ModelRegistry::SwitchTo(
    uint32_t version, absl::FunctionRef<absl::StatusOr<v1::Activation>()> record) {
  SC_ASSIGN_OR_RETURN(LoadedVersion loaded, Load(version));
  SC_ASSIGN_OR_RETURN(v1::Activation activation, record());
  Swap(std::move(loaded));
  return activation;
}

void ModelRegistry::Swap(LoadedVersion next) {
  const uint32_t version = next.info.version();
  live_.Publish(std::move(next));
  ++swaps_;
  spdlog::info("model version {} is live", version);
}

std::vector<uint32_t> ModelRegistry::HeldVersions() {
  std::vector<uint32_t> versions;
  for (const auto& hold : holds_) {
    if (const VersionHold version = hold.lock()) versions.push_back(*version);
  }
  return versions;
}

// The change that came before it stands either way, and the next one tries again.
void ModelRegistry::DeleteExpired() {
  const absl::StatusOr<std::vector<uint32_t>> deleted = store_.DeleteExpired(HeldVersions());
  if (!deleted.ok()) {
    spdlog::warn("can't delete old versions: {}", Printable(deleted.status().message()));
    return;
  }
  for (const uint32_t version : *deleted) spdlog::info("deleted old model version {}", version);
}

void ModelRegistry::AddMetrics(MetricPage& page) const {
  page.Family("model_swaps_total", "Changes of the live model.").Value(swaps_.load());
  page.Family("model_load_failures_total", "Models that could not be loaded.")
      .Value(load_failures_.load());
  AddBackendMetrics(*backend_, page);

  std::shared_ptr<const LoadedVersion> live = live_.Pin();
  page.Family("model_version", "The live model's version.").Value(live->info.version());
  page.Family("model_threshold", "The score from which an event alerts.")
      .Value(live->thresholds.score);
  page.Family("novelty_threshold", "The novelty from which an event alerts.")
      .Value(live->thresholds.novelty);
  const v1::Sparsity& sparsity = live->info.sparsity();
  page.Family("model_sparsity_ratio", "Share of the live model's weights that is pruned.")
      .Value(sparsity.overall(), {{"part", "overall"}})
      .Value(sparsity.embedding(), {{"part", "embedding"}})
      .Value(sparsity.encoder(), {{"part", "encoder"}})
      .Value(sparsity.head(), {{"part", "head"}});
  live.reset();  // A swap must not wait for the disk.

  // What can't be read is left out, which Prometheus shows as absent.
  const absl::StatusOr<Head> head = ReadHead(database_);
  const auto versions = store_.ListVersions();
  if (!head.ok() || !versions.ok()) return;
  page.Family("model_versions", "Versions in the store.").Value(versions->size());
  page.Family("model_awaiting_version", "The candidate that waits for approval, or 0.")
      .Value(head->awaiting);
  const auto stored =
      std::ranges::find(*versions, head->live.version(), &v1::ModelVersion::version);
  if (stored == versions->end()) return;
  page.Family("memory_events", "Events in the live version's memory.")
      .Value(stored->replay_events(), {{"set", "replay"}})
      .Value(stored->guard_events(), {{"set", "guard"}});
}

}  // namespace sparsecore
