#include "server/server.h"

#include <array>
#include <atomic>
#include <stop_token>
#include <utility>

#include "absl/status/status.h"
#include "server/api/findings_service.h"
#include "server/api/learning_admin.h"
#include "server/api/triage_service.h"
#include "server/base/outage_log.h"
#include "server/base/periodic_task.h"
#include "server/base/text.h"
#include "server/dependencies.h"
#include "server/ingest/grpc_listener.h"
#include "server/ingest/http_listener.h"
#include "server/ingest/otlp_listener.h"
#include "server/ingest/syslog_listener.h"
#include "server/models/backend_watch.h"
#include "server/role.h"
#include "server/scoring/notice_watch.h"
#include "server/store/history_file.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

class RunningServer final : public Server {
 public:
  RunningServer(ServerOptions options, Dependencies parts)
      : options_(std::move(options)), parts_(std::move(parts)) {
    queue_.Refuse(role_->readiness());
    const absl::Status taken =
        TakeHistory(options_.registry.store, clock_(), live_history_, Uptime::Now());
    if (!taken.ok()) spdlog::warn("the saved history is not used: {}", Printable(taken.message()));
    if (live_history_.sources() > 0) {
      spdlog::info("restored the history of {} sources", live_history_.sources());
    }
    notices_.emplace(registry_.live(), live_history_, alerts_, clock_);
    checkpoints_.Start([this](const std::stop_token&) {
      if (live_history_.entities().byte_size() > 0) Save(SavedAs::kCheckpoint);
      return options_.checkpoint_period;
    });
  }

  ~RunningServer() override {
    StopServing();
    parts_.metrics.reset();
    checkpoints_.Stop();
    Save(SavedAs::kFinal);
  }

  absl::Status StartServing() {
    GrpcPort& port = grpc_.port();
    SC_RETURN_IF_ERROR(role_->Open(port.builder()));
    port.builder().RegisterService(&findings_).RegisterService(&triage_);
    for (Listener* listener : listeners_) SC_RETURN_IF_ERROR(listener->Start());
    for (const char* service :
         {v1::Admin::service_full_name(), v1::Findings::service_full_name(),
          v1::Triage::service_full_name(), v1::Backups::service_full_name()}) {
      port.SetServing(service, true);
    }
    backend_watch_.emplace(backend(),
                           [&port](bool healthy) { port.SetServing(kBackendHealthName, healthy); });
    role_->Start([this](const absl::Status& readiness) {
      queue_.Refuse(readiness);
      for (Listener* listener : listeners_) listener->SetReady(readiness.ok());
    });
    parts_.metrics->Serve(
        {{"/ready", {[this](const HttpRequest&) { return Readiness(); }}},
         {"/metrics", {[this](const HttpRequest&) { return Metrics(); }, /*slow=*/true}}});
    return absl::OkStatus();
  }

  std::optional<Address> otlp_address() const override { return otlp_.address(); }
  std::optional<Address> http_address() const override { return http_.address(); }
  SyslogAddresses syslog_addresses() const override { return syslog_.addresses(); }
  Address address() const override { return grpc_.address(); }
  Address metrics_address() const override { return parts_.metrics->address(); }
  const Backend& backend() const override { return registry_.backend(); }

 private:
  void Save(SavedAs saved) {
    history_outages_.Note(
        SaveHistory(live_history_, options_.registry.store, clock_(), Uptime::Now(), saved));
  }

  void StopServing() {
    stopping_ = true;
    for (Listener* listener : listeners_) listener->Drain(clock_() + options_.shutdown_grace);
    const absl::Time deadline = clock_() + options_.shutdown_grace;
    queue_.Close(deadline);
    parts_.jobs->Stop();
    alerts_.Flush();
    findings_.EndStreams();
    role_->EndCalls();
    for (Listener* listener : listeners_) listener->Stop(deadline);
    role_->Stop();
  }

  HttpResponse Readiness() const {
    const absl::Status readiness =
        stopping_ ? absl::UnavailableError("the server is stopping") : role_->readiness();
    if (readiness.ok()) return {.body = "ready\n"};
    return {.status = 503, .body = Printable(readiness.message()) + "\n"};
  }

  HttpResponse Metrics() {
    MetricPage page;
    for (const Listener* listener : listeners_) listener->AddMetrics(page);
    exports_.AddMetrics(page);
    workers_.AddMetrics(page);
    sources_.AddMetrics(page);
    journal_.AddMetrics(page);
    alerts_.AddMetrics(page);
    findings_.AddMetrics(page);
    registry_.AddMetrics(page);
    parts_.store_watch->AddMetrics(page);
    parts_.jobs->AddMetrics(page);
    shadow_.AddMetrics(page);
    access_.AddMetrics(page);
    role_->AddMetrics(page);
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = page.ToString()};
  }

  std::unique_ptr<Role> MakeRole() {
    const AdminContext admin = {.learning = {*parts_.store.database, registry_, clock_},
                                .jobs = *parts_.jobs,
                                .journal = journal_,
                                .findings = alerts_.log(),
                                .shadow = &shadow_,
                                .traffic = &traffic_,
                                .live_entities = &live_history_.entities()};
    return (options_.follow ? MakeReplicaRole : MakePrimaryRole)(options_, parts_, admin);
  }

  // Each of these may use those above it.
  const ServerOptions options_;
  const Clock& clock_ = options_.registry.clock;
  const int threads_ = options_.threads > 0 ? options_.threads : UsableCores();
  Dependencies parts_;
  AccessControl& access_ = *parts_.access;
  ModelRegistry& registry_ = *parts_.store.registry;
  AlertPipeline& alerts_ = *parts_.alerts;
  ScoringQueue queue_{options_.queue};
  History live_history_{options_.max_sources};
  History scoped_history_;
  EventJournal journal_{*parts_.store.database, alerts_,
                        static_cast<size_t>(options_.recent_megabytes * 1e6), parts_.run};
  ShadowScorer shadow_{clock_};
  TrafficMeter traffic_{clock_()};
  SourceWatch sources_{options_.sources};
  ScoringMetrics metrics_;
  const std::unique_ptr<Role> role_ = MakeRole();
  const ScoringContext context_{.queue = queue_,
                                .model = registry_.live(),
                                .live_history = live_history_,
                                .scoped_history = scoped_history_,
                                .journal = journal_,
                                .alerts = alerts_,
                                .shadow = shadow_,
                                .sampler = role_->sampler(),
                                .recent = options_.follow ? nullptr : parts_.recent.get(),
                                .traffic = traffic_,
                                .sources = sources_,
                                .metrics = metrics_,
                                .clock = clock_};
  WorkerPool workers_{context_, threads_};
  std::optional<NoticeWatch> notices_;  // It reads the history, so it starts once that is restored.
  FindingsService findings_{alerts_, role_->guard(), clock_, options_.follow.has_value()};
  TriageService triage_{role_->admin(), context_, role_->guard(),
                        parts_.primary ? parts_.primary->referral() : absl::OkStatus()};
  OtlpExports exports_{workers_};
  GrpcListener grpc_{std::move(parts_.gate), access_, workers_, threads_};
  SyslogListener syslog_{options_.syslog, options_.max_connections, access_, workers_};
  OtlpListener otlp_{options_.otlp_listen, options_.max_connections, access_, exports_, clock_};
  HttpListener http_{{options_.http_listen, options_.http_hosts},
                     options_.max_connections,
                     access_,
                     grpc_.port(),
                     exports_,
                     clock_};
  KafkaListener kafka_{options_.kafka, options_.kafka_input, workers_};
  const std::array<Listener*, 5> listeners_ = {&grpc_, &syslog_, &otlp_, &http_, &kafka_};
  std::optional<BackendWatch> backend_watch_;
  std::atomic<bool> stopping_ = false;
  OutageLog history_outages_{"saving the history"};
  PeriodicTask checkpoints_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  SC_ASSIGN_OR_RETURN(Dependencies parts, Dependencies::Open(options));
  auto server = std::make_unique<RunningServer>(options, std::move(parts));
  SC_RETURN_IF_ERROR(server->StartServing());
  return server;
}

}  // namespace sparsecore
