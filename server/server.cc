#include "server/server.h"

#include <algorithm>
#include <exception>
#include <random>
#include <utility>

#include "engine/base/status.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "prometheus/exposer.h"
#include "proto/health.pb.h"
#include "server/metrics/close_exposer.h"
#include "server/metrics/learning_metrics.h"
#include "server/metrics/metrics.h"
#include "server/rpc/admin_service.h"
#include "server/rpc/scoring_service.h"
#include "server/scoring/limits.h"
#include "spdlog/spdlog.h"
#include "trainer/thread_pool.h"

namespace sparsecore {
namespace {

absl::Status ListenError(const Address& address, absl::string_view flag) {
  return absl::FailedPreconditionError(
      absl::StrCat("can't listen on ", address.ToString(),
                   ": the port is in use or not allowed, or the address is not this host's; stop "
                   "what holds it, or choose another with ",
                   flag));
}

class RunningServer final : public Server {
 public:
  RunningServer(ServerOptions options, std::unique_ptr<ModelRegistry> registry,
                std::unique_ptr<JobRunner> jobs)
      : options_(std::move(options)), registry_(std::move(registry)), jobs_(std::move(jobs)) {
    std::random_device entropy;
    journal_.StartRecording(std::uniform_int_distribution<uint64_t>()(entropy));
  }

  ~RunningServer() override {
    if (grpc_ != nullptr) StopGrpc();
    if (exposer_ != nullptr) CloseExposer(std::move(exposer_), options_.metrics_listen);
  }

  void StopGrpc() {
    const absl::Time deadline = options_.registry.clock() + options_.shutdown_grace;
    grpc_->GetHealthCheckService()->Shutdown();
    queue_.Close(deadline);
    scoring_->EndStreams();
    jobs_->Stop();
    grpc_->Shutdown(absl::ToChronoTime(deadline));
    scoring_->Stop();
  }

  absl::Status ServeMetrics() {
    try {
      exposer_ = std::make_unique<prometheus::Exposer>(options_.metrics_listen.ToString());
    } catch (const std::exception&) {
      return ListenError(options_.metrics_listen, "--metrics-listen");
    }
    exposer_->RegisterCollectable(metrics_.collectable());
    exposer_->RegisterCollectable(learning_metrics_);
    options_.metrics_listen.port = exposer_->GetListeningPorts().front();
    return absl::OkStatus();
  }

  absl::Status ServeGrpc() {
    grpc::EnableDefaultHealthCheckService(true);
    google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    // By default a second server would silently share the port, and half of the traffic.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
    int port = 0;
    builder.AddListeningPort(options_.listen.ToString(), grpc::InsecureServerCredentials(), &port);
    builder.RegisterService(&admin_);
    scoring_ = std::make_unique<ScoringService>(context_, builder);
    grpc_ = builder.BuildAndStart();
    if (grpc_ == nullptr) return ListenError(options_.listen, "--listen");

    options_.listen.port = port;
    scoring_->Start(options_.threads > 0 ? options_.threads : UsableCores());
    for (const char* service : {v1::Scoring::service_full_name(), v1::Admin::service_full_name()}) {
      grpc_->GetHealthCheckService()->SetServingStatus(service, true);
    }
    return absl::OkStatus();
  }

  absl::Status OpenSurvey() { return surveyor_.Open(); }

  Address address() const override { return options_.listen; }
  Address metrics_address() const override { return options_.metrics_listen; }

 private:
  ServerState ReadState() const {
    const std::shared_ptr<const LoadedVersion> live = registry_->live().Pin();
    return {.live = live->info,
            .thresholds = ThresholdsOf(live->model()),
            .drift = traffic_.Drift(),
            .survey_progress = surveyor_.progress(),
            .queued_events = queue_.events(),
            .sources = live_history_.sources(),
            .journal = journal_.stats(),
            .shadow = shadow_.totals(),
            .shadow_version = shadow_.version()};
  }

  // Each of these may use those above it.
  ServerOptions options_;
  const std::unique_ptr<ModelRegistry> registry_;
  const std::unique_ptr<JobRunner> jobs_;
  ScoringQueue queue_{options_.queue};
  History live_history_{options_.max_sources};
  History scoped_history_;
  EventJournal journal_{registry_->database(), options_.journal, options_.registry.clock};
  ShadowScorer shadow_{options_.registry.clock};
  Surveyor surveyor_{*registry_, *jobs_, options_.learn_normal_for};
  TrafficMeter traffic_{registry_->now()};
  Metrics metrics_{[this] { return ReadState(); }};
  const std::shared_ptr<prometheus::Collectable> learning_metrics_ =
      LearningMetrics(*registry_, *jobs_);
  const ScoringContext context_{.queue = queue_,
                                .model = registry_->live(),
                                .live_history = live_history_,
                                .scoped_history = scoped_history_,
                                .journal = journal_,
                                .shadow = shadow_,
                                .surveyor = surveyor_,
                                .traffic = traffic_,
                                .metrics = metrics_,
                                .clock = options_.registry.clock};
  std::unique_ptr<prometheus::Exposer> exposer_;
  AdminService admin_{{.registry = *registry_,
                       .jobs = *jobs_,
                       .journal = journal_,
                       .shadow = &shadow_,
                       .surveyor = &surveyor_,
                       .traffic = &traffic_},
                      AdminService::Callers::kNetwork};
  std::unique_ptr<ScoringService> scoring_;
  std::unique_ptr<grpc::Server> grpc_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  SC_ASSIGN_OR_RETURN(auto registry, ModelRegistry::Open(options.registry));
  const bool empty = absl::IsNotFound(registry->store().Live().status());
  SC_RETURN_IF_ERROR(empty ? registry->LoadBlank() : registry->LoadLive());
  spdlog::info("loaded model version {} on {}", registry->live().Pin()->info.version(),
               registry->backend().Describe());
  RunnerOptions background = options.jobs;
  background.round.give_way = true;
  if (background.round.threads == 0) background.round.threads = std::max(UsableCores() - 1, 1);
  SC_ASSIGN_OR_RETURN(auto jobs, JobRunner::Open(*registry, std::move(background)));
  auto server = std::make_unique<RunningServer>(options, std::move(registry), std::move(jobs));
  SC_RETURN_IF_ERROR(server->ServeMetrics());
  SC_RETURN_IF_ERROR(server->OpenSurvey());
  SC_RETURN_IF_ERROR(server->ServeGrpc());
  return server;
}

}  // namespace sparsecore
