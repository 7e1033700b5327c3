#include "server/cli/pipeline_flags.h"

#include <optional>
#include <string>

#include "absl/strings/str_split.h"
#include "server/cli/common_flags.h"

namespace sparsecore {
namespace {

// For a type with a Parse().
template <typename Value>
auto ParserInto(std::optional<Value>& value) {
  return [&value](const std::string& text) {
    SC_ASSIGN_OR_RETURN(value, Value::Parse(text));
    return absl::OkStatus();
  };
}

}  // namespace

void AddWayInFlags(Command& command, ServerOptions& options) {
  const auto listener = [&](const std::string& name, std::optional<Address>& address,
                            const std::string& help) {
    command.Parsed(name, "HOST:PORT", "", ParserInto(address), help);
  };
  SyslogOptions& syslog = options.syslog;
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
                 "To each of gRPC, OTLP and syslog");
}

void AddFollowFlags(Command& command, ServerOptions& options) {
  command.Parsed("--follow", "HOST:PORT", "", ParserInto(options.follow),
                 "Be a replica of this server, reached as the next six flags say");
  AddChannelFlags(command, options.follow_channel, "--follow-");
}

void AddFindingsFlags(Command& command, FindingsOptions& options) {
  command.Path("--findings-file", options.file, "Add findings to this, as JSON Lines");
  command.Parsed("--findings-syslog", "URL", "", ParserInto(options.syslog),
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
               "Use TLS for gRPC and OTLP, with this PEM file");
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

}  // namespace sparsecore
