#include "cli/commands/serve.h"

#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "cli/commands/commands.h"
#include "cli/flags/common_flags.h"
#include "engine/base/status.h"
#include "grpc/support/log.h"
#include "server/base/text.h"
#include "server/server.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

void AddWayInFlags(Command& command, ServerOptions& options) {
  const auto listener = [&](const std::string& name, std::optional<Address>& address,
                            const std::string& help) {
    command.Parsed(name, "HOST:PORT", "", ParserOf<Address>(address), help);
  };
  SyslogOptions& syslog = options.syslog;
  listener("--http-listen", options.http_listen,
           "For the web page, the calls as JSON, and OTLP/HTTP");
  command.List("--http-host", "NAME", options.http_hosts,
               "A further name by which that is reached");
  listener("--otlp-listen", options.otlp_listen, "For OTLP/gRPC logs, usually on port 4317");
  listener("--syslog-udp", syslog.listen.udp, "For syslog, usually on port 514");
  listener("--syslog-tcp", syslog.listen.tcp, "The same over TCP");
  listener("--syslog-tls", syslog.listen.tls, "The same over TLS, usually on port 6514");
  const auto allow = [&syslog](const std::string& text) {
    for (const absl::string_view part :
         absl::StrSplit(text, absl::ByAnyChar(", "), absl::SkipEmpty())) {
      SC_ASSIGN_OR_RETURN(syslog.allowed.emplace_back(), Subnet::Parse(std::string(part)));
    }
    return absl::OkStatus();
  };
  command.Parsed("--syslog-allow", "NETWORK", "", allow, "Who may send syslog. Default: loopback");
  command.AllowRepeats("--syslog-allow");
  command.Number("--max-connections", options.max_connections, size_t{1}, size_t{100'000},
                 "To each of gRPC, HTTP, OTLP and syslog");
}

void AddKafkaFlags(Command& command, ServerOptions& options) {
  command.Text("--kafka-brokers", "LIST", options.kafka.brokers,
               "Some brokers, as HOST:PORT between commas");
  command.Text("--kafka-topic", "NAME", options.kafka_input.topic, "Score its messages");
  command.Text("--kafka-group", "NAME", options.kafka_input.group,
               "The consumer group of the servers that share it");
  command.Path("--kafka-properties", options.kafka.properties_file,
               "For TLS and SASL, as librdkafka names them");
  command.Text("--findings-kafka-topic", "NAME", options.findings.kafka_topic,
               "Write findings to it");
}

void AddFollowFlags(Command& command, ServerOptions& options) {
  command.Parsed("--follow", "HOST:PORT", "", ParserOf<Address>(options.follow),
                 "Be a replica of this server, reached as the next six flags say");
  AddChannelFlags(command, options.follow_channel, "--follow-");
}

void AddFindingsFlags(Command& command, FindingsOptions& options) {
  command.Path("--findings-file", options.file, "Add findings to this, as JSON Lines");
  command.Parsed("--findings-syslog", "URL", "", ParserOf<SyslogDestination>(options.syslog),
                 "Send them to udp://, tcp:// or tls://HOST:PORT");
  command.Path("--findings-syslog-ca", options.syslog_tls.authority,
               "The authority of its certificate. Default: the system's");
  AddPeriodFlag(command, "--findings-window", options.window,
                "The longest that repeats are gathered into one finding");
  command.Number("--keep-findings", options.keep, uint64_t{1}, uint64_t{100'000'000},
                 "How many stay in the store, for readers and feedback");
}

void AddAccessFlags(Command& command, AccessOptions& options) {
  TlsOptions& tls = options.tls;
  command.Path("--tls-cert", tls.paths.certificate,
               "Use TLS for gRPC, HTTP and OTLP, with this PEM file");
  command.Path("--tls-key", tls.paths.key, "Its private key");
  command.Path("--tls-client-ca", tls.paths.authority, "Clients need a certificate from this");
  command.Switch("--tls-client-cert-optional", tls.optional_client_certificate,
                 "Also let in clients that show none");
  command.Parsed(
      "--identity", "NAME.KEY=VALUE", "",
      [&options](const std::string& text) { return SetIdentityKey(text, options.identities); },
      "The rights, token-file or certificate-name of a caller");
  command.AllowRepeats("--identity");
  command.Switch("--anonymous-scoring", options.anonymous_scoring,
                 "Beside identities, let callers with no credentials score");
  command.Path("--audit-log", options.audit_log, "For changes and denials. Default: the log");
}

void AddBackupFlags(Command& command, BackupOptions& options) {
  command.Path("--backup-dir", options.directory,
               "Where backups of the store go. Default: there are none", "DIR");
  AddPeriodFlag(command, "--backup-every", options.every,
                "How often to take one. Default: only when asked");
  command.Number("--backup-keep", options.keep, uint32_t{1}, BackupOptions::kMostKept,
                 "How many of the newest to keep");
  command.Needs("--backup-every", "--backup-dir");
  command.Needs("--backup-keep", "--backup-dir");
}

void AddSourceWatchFlags(Command& command, SourceWatchOptions& options) {
  AddPeriodFlag(command, "--silent-after", options.silent_after,
                "The shortest silence of a regular source that counts");
  AddPeriodFlag(command, "--forget-silent-after", options.forget_after,
                "How long a source is reported as silent");
  command.Number("--max-known-sources", options.max_known, size_t{0}, size_t{50'000},
                 "How many regular sources the metrics name");
}

}  // namespace

void AddServeFlags(Command& command, ServerOptions& options) {
  command.ConfigFile("--config", "Settings in TOML, named as these flags are; flags win");
  AddStoreFlag(command, options.registry.store);
  AddAddressFlag(command, "--listen", options.listen, "For gRPC; port 0 picks a free one");
  AddAddressFlag(command, "--metrics-listen", options.metrics_listen, "For Prometheus");
  AddFollowFlags(command, options);
  AddWayInFlags(command, options);
  AddKafkaFlags(command, options);
  AddFindingsFlags(command, options.findings);
  AddAccessFlags(command, options.access);
  AddBackupFlags(command, options.backups);
  AddSourceWatchFlags(command, options.sources);
  AddBackendFlags(command, options.registry.backend, options.registry.cards);
  command.Number("--threads", options.threads, 1, 1024, "For scoring. Default: every core");
  command.Number("--max-queue-events", options.queue.max_events, size_t{1}, size_t{100'000'000},
                 "Calls are refused while this many events wait");
  command.Number("--max-sources", options.max_sources, size_t{1}, size_t{100'000'000},
                 "How many sources keep a history");
  command.Number("--alert-days", options.alerts.days, 0.0, 36'500.0,
                 "How long alerts stay on disk, for feedback by id");
  command.Number("--alert-megabytes", options.alerts.megabytes, 0.0, 1e7,
                 "The most that they may take there");
  command.Number("--recent-megabytes", options.recent_megabytes, 0.0, 65'536.0,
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
  log(access.tls.enabled() ? "the page at https://" : "the page at http://", server.http_address(),
      access.tls.enabled());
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
  Command command = program.Add("serve", "Score events from gRPC, HTTP, OTLP, syslog and Kafka",
                                "sparsecore serve --store models --listen 127.0.0.1:50051");
  ServerOptions& options = command.Runs(RunServe);
  options.registry.mode = Database::Mode::kCreate;
  AddServeFlags(command, options);
}

}  // namespace sparsecore
