#include "server/server.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <random>
#include <utility>

#include "engine/base/status.h"
#include "prometheus/exposer.h"
#include "server/intake/ways_in.h"
#include "server/metrics/backend_metrics.h"
#include "server/metrics/exposer.h"
#include "server/metrics/learning_metrics.h"
#include "server/metrics/metric_page.h"
#include "server/metrics/metrics.h"
#include "server/metrics/pipeline_metrics.h"
#include "server/models/backend_watch.h"
#include "server/replica/follower.h"
#include "server/replica/primary_link.h"
#include "server/replica/relayed_sample.h"
#include "server/replica/replica_admin.h"
#include "server/replica/replica_metrics.h"
#include "server/replica/replication_service.h"
#include "server/rpc/admin_service.h"
#include "server/rpc/backup_service.h"
#include "server/rpc/findings_service.h"
#include "server/rpc/grpc_port.h"
#include "server/rpc/scoring_service.h"
#include "server/scoring/limits.h"
#include "server/store/history_file.h"
#include "server/store/mirror_store.h"
#include "server/text/text.h"
#include "spdlog/spdlog.h"
#include "trainer/thread_pool.h"

namespace sparsecore {
namespace {

uint64_t RandomRun() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>()(entropy);
}

// A promotion is the one change that no caller makes.
void AuditEndOfJob(AuditLog& audit, const v1::Job& job) {
  const std::string which = absl::StrCat(job.automatic() ? "automatic job " : "job ", job.id());
  if (job.state() == v1::Job::PROMOTED) {
    audit.Record({.action = "Promote",
                  .detail = absl::StrCat("version ", job.version(), " in place of ", job.parent(),
                                         ", by ", which)},
                 absl::OkStatus());
  } else {
    audit.Record({.action = "EndJob",
                  .detail = absl::StrCat(which, " is ", v1::Job::State_Name(job.state()))},
                 job.state() == v1::Job::AWAITING_APPROVAL ? absl::OkStatus()
                                                           : absl::AbortedError(job.message()));
  }
}

// Null if the server is a primary itself.
absl::StatusOr<std::unique_ptr<PrimaryLink>> LinkToPrimary(const ServerOptions& options) {
  if (options.follow) return PrimaryLink::Open(*options.follow, options.follow_channel);
  if (options.follow_channel.uses_tls() || !options.follow_channel.token_file.empty()) {
    return absl::InvalidArgumentError(
        "--follow-token-file and the --follow-tls flags are for a replica; give --follow too");
  }
  return nullptr;
}

absl::Status LoadOwnModel(ModelRegistry& registry) {
  if (absl::IsNotFound(registry.store().Live().status())) return registry.LoadBlank();
  SC_RETURN_IF_ERROR(registry.LoadLive());
  const v1::ModelVersion live = registry.live().Pin()->info;
  if (IsMirrored(registry.database(), live).value_or(false)) {
    spdlog::warn(
        "this is a replica's store, whose model has no replay memory to learn with; give --follow, "
        "or restore the primary's store");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Findings>> StartFindings(const ServerOptions& options,
                                                        ModelRegistry& registry,
                                                        PrimaryLink* primary) {
  FindingsOptions findings = options.findings;
  if (primary != nullptr) findings.primary = std::bind_front(&PrimaryLink::AddFindings, primary);
  findings.max_age = absl::Hours(24) * options.journal.alert_days;
  findings.syslog_tls.certificate = options.access.tls.paths.certificate;
  findings.syslog_tls.key = options.access.tls.paths.key;
  return Findings::Start(
      findings, registry.database(), RandomRun(),
      [&registry] { return ParserSettings(registry.live().Pin()->model().parser); },
      options.registry.clock);
}

// What has to be opened before a server can be put together. Each may use those above it.
struct OpenedParts {
  std::unique_ptr<AccessControl> access;
  std::unique_ptr<PrimaryLink> primary;
  std::unique_ptr<ModelRegistry> registry;
  std::unique_ptr<ConnectionGate> gate;
  std::unique_ptr<JobRunner> jobs;
  std::unique_ptr<Findings> findings;
};

class RunningServer final : public Server {
 public:
  RunningServer(ServerOptions options, OpenedParts parts)
      : options_(std::move(options)),
        access_(std::move(parts.access)),
        primary_(std::move(parts.primary)),
        registry_(std::move(parts.registry)),
        jobs_(std::move(parts.jobs)),
        findings_(std::move(parts.findings)),
        grpc_(std::move(parts.gate), access_->tls(), kMaxRequestBytes) {
    const uint64_t run = RandomRun();
    journal_.StartRecording(run);
    if (is_replica()) {
      follower_ = std::make_unique<Follower>(
          FollowerContext{*primary_, *registry_, *findings_, journal_, relayed_sample_, run});
      queue_.Refuse(follower_->readiness());
    }
    const absl::Status taken =
        TakeHistory(options_.registry.store, registry_->now(), live_history_);
    if (!taken.ok()) spdlog::warn("the saved history is not used: {}", Printable(taken.message()));
    if (live_history_.sources() > 0) {
      spdlog::info("restored the history of {} sources", live_history_.sources());
    }
  }

  ~RunningServer() override {
    if (grpc_.started()) StopServing();
    if (exposer_ != nullptr) CloseExposer(std::move(exposer_), options_.metrics_listen);
    const absl::Status saved =
        SaveHistory(live_history_, options_.registry.store, registry_->now());
    if (!saved.ok()) spdlog::warn("can't save the history: {}", Printable(saved.message()));
  }

  void StopServing() {
    open_ = false;
    const auto grace_ends = [this] { return options_.registry.clock() + options_.shutdown_grace; };
    grpc_.Drain();
    backups_.Stop();
    ways_in_.Stop(grace_ends());
    const absl::Time deadline = grace_ends();
    queue_.Close(deadline);
    scoring_->EndStreams();
    jobs_->Stop();
    findings_->Flush();
    watchers_.EndStreams();
    replication_.EndPolls();
    grpc_.Stop(deadline);
    if (is_replica()) follower_->Stop();
    scoring_->Stop();
  }

  absl::Status ServeMetrics() {
    SC_ASSIGN_OR_RETURN(exposer_, OpenExposer(options_.metrics_listen, readiness_));
    role_metrics_ = is_replica() ? ReplicaMetrics(*follower_) : PrimaryMetrics(replication_);
    exposer_->RegisterCollectable(role_metrics_);
    exposer_->RegisterCollectable(metrics_.collectable());
    exposer_->RegisterCollectable(learning_metrics_);
    exposer_->RegisterCollectable(backend_metrics_);
    exposer_->RegisterCollectable(upkeep_metrics_);
    options_.metrics_listen.port = exposer_->GetListeningPorts().front();
    return absl::OkStatus();
  }

  absl::Status ServeGrpc() {
    grpc_.builder().RegisterService(admin_.get()).RegisterService(&watchers_);
    grpc_.builder().RegisterService(&backup_service_);
    if (!is_replica()) grpc_.builder().RegisterService(&replication_);
    scoring_ = std::make_unique<ScoringService>(context_, guard_, grpc_.builder());
    SC_RETURN_IF_ERROR(grpc_.Start(/*serving=*/false));
    scoring_->Start(options_.threads > 0 ? options_.threads : UsableCores());
    for (const char* service : {v1::Admin::service_full_name(), v1::Findings::service_full_name(),
                                v1::Backups::service_full_name()}) {
      grpc_.SetServing(service, true);
    }
    backend_watch_ = std::make_unique<BackendWatch>(
        backend(), [this](bool healthy) { grpc_.SetServing(kBackendHealthName, healthy); });
    return absl::OkStatus();
  }

  absl::Status ServeShippers() {
    SC_RETURN_IF_ERROR(
        ways_in_.Start(options_.otlp_listen, options_.syslog, options_.max_connections));
    exposer_->RegisterCollectable(pipeline_metrics_);
    return absl::OkStatus();
  }

  absl::Status OpenSurvey() { return is_replica() ? absl::OkStatus() : surveyor_.Open(); }

  // Once every port is open.
  void DeclareOpen() {
    if (is_replica()) {
      follower_->Start(std::bind_front(&RunningServer::SetReadiness, this));
    } else {
      SetReadiness(absl::OkStatus());
    }
    open_ = true;
  }

  std::optional<Address> otlp_address() const override {
    if (ways_in_.otlp_port() == nullptr) return std::nullopt;
    return ways_in_.otlp_port()->gate().address();
  }
  SyslogAddresses syslog_addresses() const override {
    return ways_in_.syslog() == nullptr ? SyslogAddresses() : ways_in_.syslog()->addresses();
  }
  Address address() const override { return grpc_.gate().address(); }
  Address metrics_address() const override { return options_.metrics_listen; }
  const Backend& backend() const override { return registry_->backend(); }

 private:
  bool is_replica() const { return primary_ != nullptr; }

  void SetReadiness(const absl::Status& readiness) {
    queue_.Refuse(readiness);
    for (const char* service : {"", v1::Scoring::service_full_name()}) {
      grpc_.SetServing(service, readiness.ok());
    }
    if (const GrpcPort* const otlp = ways_in_.otlp_port()) {
      for (const char* service : {"", OtlpService::kName})
        otlp->SetServing(service, readiness.ok());
    }
  }

  absl::Status ReadReadiness() const {
    if (!open_) return absl::UnavailableError("the server is starting or stopping");
    return is_replica() ? follower_->readiness() : absl::OkStatus();
  }

  std::unique_ptr<AdminService> MakeAdmin() {
    const AdminContext context = {.registry = *registry_,
                                  .jobs = *jobs_,
                                  .journal = journal_,
                                  .findings = findings_->log(),
                                  .shadow = &shadow_,
                                  .surveyor = &surveyor_,
                                  .traffic = &traffic_,
                                  .replicas = &replication_.roster()};
    if (is_replica()) return MakeReplicaAdmin(context, guard_, *primary_);
    return std::make_unique<AdminService>(context, guard_);
  }

  ServerState ReadState() const {
    const std::shared_ptr<const LoadedVersion> live = registry_->live().Pin();
    return {.live = live->info,
            .thresholds = ThresholdsOf(live->model()),
            .drift = traffic_.Drift(),
            .survey_progress = sampler_.progress(),
            .queued_events = queue_.events(),
            .sources = live_history_.sources(),
            .journal = journal_.stats(),
            .shadow = shadow_.totals(),
            .shadow_version = shadow_.version()};
  }

  // Each of these may use those above it.
  ServerOptions options_;
  const std::unique_ptr<AccessControl> access_;
  const std::unique_ptr<PrimaryLink> primary_;
  const CallGuard guard_{*access_};
  // For the changes that only a primary makes.
  const CallGuard primary_guard_ =
      is_replica() ? guard_.RefusingChanges(primary_->referral()) : guard_;
  const std::unique_ptr<ModelRegistry> registry_;
  const std::unique_ptr<JobRunner> jobs_;
  const std::unique_ptr<Findings> findings_;
  ScoringQueue queue_{options_.queue};
  History live_history_{options_.max_sources};
  History scoped_history_;
  EventJournal journal_{registry_->database(), options_.journal, options_.registry.clock};
  ShadowScorer shadow_{options_.registry.clock};
  Surveyor surveyor_{*registry_, *jobs_, options_.learn_normal_for};
  RelayedSample relayed_sample_;
  TrafficSampler& sampler_ =
      is_replica() ? static_cast<TrafficSampler&>(relayed_sample_) : surveyor_;
  ReplicationService replication_{*registry_, *findings_, surveyor_, guard_};
  std::unique_ptr<Follower> follower_;  // A replica's.
  std::shared_ptr<prometheus::Collectable> role_metrics_;
  TrafficMeter traffic_{registry_->now()};
  Metrics metrics_{[this] { return ReadState(); }};
  const std::shared_ptr<prometheus::Collectable> learning_metrics_ =
      LearningMetrics(*registry_, *jobs_);
  const std::shared_ptr<prometheus::Collectable> backend_metrics_ =
      BackendMetrics(registry_->backend());
  BackupKeeper backups_{options_.backups, registry_->database(), access_->audit(),
                        options_.registry.clock};
  SourceWatch sources_{options_.sources};
  const std::shared_ptr<prometheus::Collectable> upkeep_metrics_ =
      CollectPage([this](MetricPage& page) {
        backups_.AddMetrics(page);
        sources_.AddMetrics(options_.registry.clock(), page);
      });
  const ScoringContext context_{.queue = queue_,
                                .model = registry_->live(),
                                .live_history = live_history_,
                                .scoped_history = scoped_history_,
                                .journal = journal_,
                                .shadow = shadow_,
                                .surveyor = sampler_,
                                .traffic = traffic_,
                                .metrics = metrics_,
                                .clock = options_.registry.clock,
                                .findings = findings_.get(),
                                .sources = &sources_};
  std::atomic<bool> open_ = false;
  Readiness readiness_ = [this] { return ReadReadiness(); };
  std::unique_ptr<prometheus::Exposer> exposer_;
  const std::unique_ptr<AdminService> admin_ = MakeAdmin();
  FindingsService watchers_{*findings_, primary_guard_, options_.registry.clock};
  BackupService backup_service_{backups_, primary_guard_};
  std::unique_ptr<ScoringService> scoring_;
  GrpcPort grpc_;
  WaysIn ways_in_{{context_, [this] { scoring_->Wake(); }}, *access_};
  const std::shared_ptr<prometheus::Collectable> pipeline_metrics_ =
      PipelineMetrics({grpc_, ways_in_, *findings_, watchers_, *access_});
  std::unique_ptr<BackendWatch> backend_watch_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  OpenedParts parts;
  auto& [access, primary, registry, gate, jobs, findings] = parts;
  SC_ASSIGN_OR_RETURN(access, AccessControl::Open(options.access, options.registry.clock));
  SC_ASSIGN_OR_RETURN(primary, LinkToPrimary(options));
  SC_ASSIGN_OR_RETURN(registry, ModelRegistry::Open(options.registry));
  SC_RETURN_IF_ERROR(primary != nullptr ? LoadMirrored(*registry) : LoadOwnModel(*registry));
  spdlog::info("loaded model version {} on {}", registry->live().Pin()->info.version(),
               registry->backend().Describe());
  RunnerOptions background = options.jobs;
  background.round.give_way = true;
  if (background.round.threads == 0) background.round.threads = std::max(UsableCores() - 1, 1);
  background.on_end = std::bind_front(AuditEndOfJob, std::ref(access->audit()));
  SC_ASSIGN_OR_RETURN(gate,
                      ConnectionGate::Bind(options.listen, "--listen", options.max_connections));
  SC_ASSIGN_OR_RETURN(jobs, JobRunner::Open(*registry, std::move(background)));
  SC_ASSIGN_OR_RETURN(findings, StartFindings(options, *registry, primary.get()));
  auto server = std::make_unique<RunningServer>(options, std::move(parts));
  SC_RETURN_IF_ERROR(server->ServeMetrics());
  SC_RETURN_IF_ERROR(server->OpenSurvey());
  SC_RETURN_IF_ERROR(server->ServeGrpc());
  SC_RETURN_IF_ERROR(server->ServeShippers());
  server->DeclareOpen();
  return server;
}

}  // namespace sparsecore
