#include "server/dependencies.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "engine/base/thread_pool.h"
#include "server/replica/mirror.h"
#include "server/store/mirror_store.h"
#include "spdlog/spdlog.h"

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

absl::StatusOr<std::unique_ptr<PrimaryLink>> LinkToPrimary(const ServerOptions& options) {
  if (options.follow) return PrimaryLink::Open(*options.follow, options.follow_channel);
  if (options.follow_channel.uses_tls() || !options.follow_channel.token_file.empty()) {
    return absl::InvalidArgumentError(
        "--follow-token-file and the --follow-tls flags are for a replica; give --follow too");
  }
  return nullptr;
}

absl::Status CheckKafkaTopics(const ServerOptions& options) {
  const std::string& events = options.kafka_input.topic;
  const std::string& findings = options.findings.kafka_topic;
  if (options.kafka.brokers.empty() != (events.empty() && findings.empty())) {
    return absl::InvalidArgumentError(
        "--kafka-brokers goes with --kafka-topic, --findings-kafka-topic or both");
  }
  if (!events.empty() && events == findings) {
    return absl::InvalidArgumentError(
        "the server would score its own findings; give --findings-kafka-topic another topic");
  }
  SC_RETURN_IF_ERROR(CheckKafkaTopic(events, "--kafka-topic"));
  return CheckKafkaTopic(findings, "--findings-kafka-topic");
}

absl::Status LoadOwnModel(const Database& database, ModelRegistry& registry) {
  if (absl::IsNotFound(registry.store().Live().status())) return registry.LoadBlank();
  SC_RETURN_IF_ERROR(registry.LoadLive());
  const v1::ModelVersion live = registry.live().Pin()->info;
  if (IsMirrored(database, live).value_or(false)) {
    spdlog::warn(
        "this is a replica's store, whose model has no replay memory to learn with; give --follow, "
        "or restore the primary's store");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<JobRunner>> OpenJobs(const ServerOptions& options,
                                                    const Dependencies& parts) {
  RunnerOptions jobs = options.jobs;
  jobs.round.give_way = true;
  jobs.round.traffic = parts.recent.get();
  if (jobs.round.threads == 0) jobs.round.threads = std::max(UsableCores() - 1, 1);
  jobs.on_end = std::bind_front(AuditEndOfJob, std::ref(parts.access->audit()));
  return JobRunner::Open({*parts.store.database, *parts.store.registry, options.registry.clock},
                         std::move(jobs));
}

absl::StatusOr<std::unique_ptr<AlertPipeline>> StartAlerts(const ServerOptions& options,
                                                           const Dependencies& parts) {
  FindingsOptions findings = options.findings;
  if (parts.primary != nullptr) {
    findings.primary = std::bind_front(&PrimaryLink::AddFindings, parts.primary.get());
  }

  findings.kafka = options.kafka;
  findings.syslog_tls.certificate = options.access.tls.paths.certificate;
  findings.syslog_tls.key = options.access.tls.paths.key;
  return AlertPipeline::Start(options.alerts, findings, *parts.store.database, parts.run,
                              options.registry.clock);
}

}  // namespace

absl::StatusOr<Dependencies> Dependencies::Open(const ServerOptions& options) {
  SC_RETURN_IF_ERROR(CheckKafkaTopics(options));
  Dependencies parts = {.run = RandomRun()};
  SC_ASSIGN_OR_RETURN(parts.access, AccessControl::Open(options.access, options.registry.clock));
  SC_ASSIGN_OR_RETURN(parts.primary, LinkToPrimary(options));
  // The watch stores this setting, since the disk may not take it yet.
  RegistryOptions store = options.registry;
  const std::optional<uint32_t> keep_versions = std::exchange(store.keep_versions, std::nullopt);
  SC_ASSIGN_OR_RETURN(parts.store, StoreAndRegistry::Open(store));
  parts.store_watch = std::make_unique<StoreWatch>(*parts.store.database, keep_versions);
  ModelRegistry& registry = *parts.store.registry;
  SC_RETURN_IF_ERROR(
      (options.follow ? LoadMirrored : LoadOwnModel)(*parts.store.database, registry));
  if (const uint32_t version = registry.live().Pin()->info.version(); version != 0) {
    spdlog::info("loaded model version {} on {}", version, registry.backend().Describe());
  } else {
    spdlog::info("there is no model yet; it will run on {}", registry.backend().Describe());
  }
  SC_ASSIGN_OR_RETURN(parts.gate,
                      ConnectionGate::Bind(options.listen, "--listen", options.max_connections));
  SC_ASSIGN_OR_RETURN(parts.metrics, HttpServer::Bind(options.metrics_listen, "--metrics-listen"));
  SC_ASSIGN_OR_RETURN(parts.jobs, OpenJobs(options, parts));
  SC_ASSIGN_OR_RETURN(parts.alerts, StartAlerts(options, parts));
  return parts;
}

}  // namespace sparsecore
