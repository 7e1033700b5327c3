#include <malloc.h>
#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <csignal>

#include "engine/base/status.h"
#include "grpc/support/log.h"
#include "server/cli/commands/commands.h"
#include "server/cli/serve_flags.h"
#include "server/server.h"
#include "server/text/text.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

// gRPC has a line for every failed handshake, so one peer that keeps trying would fill the log.
void LogForGrpc(gpr_log_func_args* entry) {
  static std::atomic<std::chrono::steady_clock::time_point> quiet_until;
  const auto now = std::chrono::steady_clock::now();
  if (now < quiet_until.load()) return;
  quiet_until = now + std::chrono::seconds(10);
  spdlog::warn("gRPC: {}", Printable(entry->message));
}

void LogToStandardError() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("sparsecore"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::info);
  gpr_set_log_function(LogForGrpc);
}

// The usual 1,024 is less than --max-connections, and the store needs some too.
void AllowAllOpenFiles() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// Left to itself, the C library raises these limits to the largest block that it has seen freed.
// Each thread that has ever loaded a model then keeps the room for one.
void GiveLargeBlocksBack() {
  mallopt(M_MMAP_THRESHOLD, 256 << 10);  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
  mallopt(M_TRIM_THRESHOLD, 1 << 20);    // NOLINT(concurrency-mt-unsafe): no thread runs yet.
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
  GiveLargeBlocksBack();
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
  AddServeFlags(command, options);
}

}  // namespace sparsecore
