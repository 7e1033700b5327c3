#include <sys/resource.h>

#include <csignal>

#include "engine/base/status.h"
#include "grpc/support/log.h"
#include "server/cli/commands/commands.h"
#include "server/cli/common_flags.h"
#include "server/cli/pipeline_flags.h"
#include "server/cli/upkeep_flags.h"
#include "server/server.h"
#include "server/text/text.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

void LogToStandardError() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("sparsecore"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::info);
  gpr_set_log_function(
      [](gpr_log_func_args* entry) { spdlog::warn("gRPC: {}", Printable(entry->message)); });
}

// The usual 1,024 is less than --max-connections, and the store needs some too.
void AllowAllOpenFiles() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

void LogAddresses(const Server& server, const AccessOptions& access) {
  const auto log = [&](const char* what, const std::optional<Address>& address, bool secure) {
    if (!address) return;
    spdlog::info("{}{}", what, address->ToString());
    if (secure || address->is_loopback()) return;
    spdlog::warn("what is sent to {} is not encrypted", address->ToString());
  };
  spdlog::info("metrics at http://{}/metrics", server.metrics_address().ToString());
  const SyslogAddresses syslog = server.syslog_addresses();
  log("syslog at udp://", syslog.udp, false);
  log("syslog at tcp://", syslog.tcp, false);
  log("syslog at tls://", syslog.tls, true);
  log("OTLP at ", server.otlp_address(), access.tls.enabled());
  log("listening on ", server.address(), access.tls.enabled());
}

absl::Status RunServe(const ServerOptions& options) {
  // Blocked before any thread starts, so that every thread leaves them to sigwait().
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  LogToStandardError();
  AllowAllOpenFiles();
  SC_ASSIGN_OR_RETURN(auto server, Server::Start(options));
  LogAddresses(*server, options.access);

  int received = 0;
  sigwait(&stop_signals, &received);
  spdlog::info("stopping on {}", received == SIGINT ? "SIGINT" : "SIGTERM");
  server.reset();
  spdlog::info("stopped");
  return absl::OkStatus();
}

}  // namespace

void AddServeCommand(Command program) {
  Command command = program.Add("serve", "Score events from gRPC, OTLP and syslog",
                                "sparsecore serve --store models --listen 127.0.0.1:50051");
  ServerOptions& options = command.Runs(RunServe);
  options.registry.mode = Database::Mode::kCreate;
  command.ConfigFile("--config", "Settings in TOML, named as these flags are; flags win");
  AddStoreFlag(command, options.registry.store);
  AddListenFlag(command, "--listen", options.listen, "For gRPC; port 0 picks a free one");
  AddListenFlag(command, "--metrics-listen", options.metrics_listen, "For Prometheus");
  AddFollowFlags(command, options);
  AddWayInFlags(command, options);
  AddFindingsFlags(command, options.findings);
  AddAccessFlags(command, options.access);
  AddBackupFlags(command, options.backups);
  AddSourceWatchFlags(command, options.sources);
  AddBackendFlag(command, options.registry.backend);
  command.Number("--threads", options.threads, 1, 1024, "For scoring. Default: every core");
  command.Number("--max-queue-events", options.queue.max_events, size_t{1}, size_t{100'000'000},
                 "Calls are refused while this many events wait");
  command.Number("--max-sources", options.max_sources, size_t{1}, size_t{100'000'000},
                 "How many sources keep a history");
  command.Number("--alert-days", options.journal.alert_days, 0.0, 36'500.0,
                 "How long alerts stay on disk, for feedback by id");
  command.Number("--alert-megabytes", options.journal.alert_megabytes, 0.0, 1e7,
                 "The most that they may take there");
  command.Number("--recent-megabytes", options.journal.recent_megabytes, 0.0, 65'536.0,
                 "Memory for the latest events, for feedback by id");

  RunnerOptions& jobs = options.jobs;
  command.Number("--train-threads", jobs.round.threads, 1, 1024,
                 "For jobs. Default: one fewer than the cores");
  command.Number("--learn-after", jobs.start_after, size_t{1}, size_t{1'000'000},
                 "Start a job once this much feedback is pending. Default: never");
  command.Switch("--require-approval", jobs.needs_approval,
                 "A candidate that passes waits for `models approve`");
  AddGateFlags(command, jobs.round.gate);
  command.Number("--keep-versions", options.registry.keep_versions, uint32_t{1}, uint32_t{1000},
                 "How many of the newest to keep. Default: as last set, or 10");

  AddPeriodFlag(
      command, "--learn-normal-for", options.learn_normal_for,
      "With no model yet: how long to learn from the traffic, read as the next flags say");
  AddParserFlags(command, options.registry.blank_parser);
}

}  // namespace sparsecore
