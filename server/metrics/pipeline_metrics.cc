#include "server/metrics/pipeline_metrics.h"

#include <string>
#include <utility>
#include <vector>

#include "server/intake/ways_in.h"
#include "server/rpc/findings_service.h"

namespace sparsecore {
namespace {

void AddWayInMetrics(const PipelineParts& parts, MetricPage& page) {
  const WaysIn& in = parts.ways_in;
  const OtlpStats otlp = in.otlp_stats();
  page.Family("otlp_records_total", "Log records that came by OTLP.")
      .Value(otlp.scored, {{"outcome", "scored"}})
      .Value(otlp.rejected, {{"outcome", "rejected"}});

  const SyslogStats syslog = in.syslog() == nullptr ? SyslogStats() : in.syslog()->stats();
  page.Family("syslog_messages_total", "Syslog messages taken in.").Value(syslog.messages);
  page.Family("syslog_truncated_total", "Syslog messages whose end was cut or never came.")
      .Value(syslog.truncated);
  page.Family("syslog_dropped_total", "Syslog that was not scored.")
      .Value(syslog.overflowed, {{"cause", "overflow"}})
      .Value(syslog.not_allowed, {{"cause", "not_allowed"}})
      .Value(syslog.failed_handshakes, {{"cause", "tls"}})
      .Value(in.failed_syslog_messages(), {{"cause", "failed"}});

  const std::pair<std::string, ConnectionStats> listeners[] = {
      {"grpc", parts.grpc.gate().stats()},
      {"otlp", in.otlp_port() == nullptr ? ConnectionStats() : in.otlp_port()->gate().stats()},
      {"syslog", syslog.connections}};
  page.Family("connections", "Connections that are open.");
  for (const auto& [name, stats] : listeners) page.Value(stats.open, {{"listener", name}});
  page.Family("connections_refused_total", "Connections closed for being past the limit.");
  for (const auto& [name, stats] : listeners) page.Value(stats.refused, {{"listener", name}});
}

void AddFindingMetrics(const PipelineParts& parts, MetricPage& page) {
  FindingsStats stats = parts.findings.stats();
  page.Family("findings_total", "Findings made.").Value(stats.findings);
  page.Family("findings_alerts_total", "Alerts, by whether they reached a finding.")
      .Value(stats.grouped, {{"outcome", "grouped"}})
      .Value(stats.muted, {{"outcome", "muted"}})
      .Value(stats.dropped, {{"outcome", "dropped"}});
  page.Family("findings_failed_writes_total", "Failed attempts to store or delete findings.")
      .Value(stats.failed_writes);
  page.Family("mutes", "Mutes that have not expired.").Value(stats.mutes);
  page.Family("findings_watchers", "Open WatchFindings streams.").Value(parts.watchers.watchers());

  const auto by_output = [&](const std::string& name, const std::string& help,
                             uint64_t OutputStats::*figure) {
    page.Family(name, help);
    for (const OutputStats& of : stats.outputs) page.Value(of.*figure, {{"output", of.name}});
  };
  by_output("findings_backlog", "Findings that wait to be sent.", &OutputStats::backlog);
  by_output("findings_send_failures_total", "Failed attempts to send.", &OutputStats::failures);
  stats.outputs.push_back(parts.watchers.stats());
  by_output("findings_sent_total", "Findings sent.", &OutputStats::sent);
  by_output("findings_missed_total", "Findings no longer kept when a reader got to them.",
            &OutputStats::missed);
}

void AddAccessMetrics(const AccessControl& access, MetricPage& page) {
  const AuditStats audit = access.audit().stats();
  page.Family("access_denials_total", "Calls and senders turned away.").Value(audit.denials);
  page.Family("audit_failed_writes_total", "Audit entries that went to the server's log instead.")
      .Value(audit.failed_writes);
  if (access.tls() == nullptr) return;
  page.Family("tls_expiry_timestamp_seconds", "When the certificate in use expires.")
      .Value(absl::ToUnixSeconds(access.tls()->current()->expires));
  page.Family("tls_stale", "1 if the TLS files are broken, and earlier ones are in use.")
      .Value(access.tls()->stale());
}

}  // namespace

void AddPipelineMetrics(const PipelineParts& parts, MetricPage& page) {
  AddWayInMetrics(parts, page);
  AddFindingMetrics(parts, page);
  AddAccessMetrics(parts.access, page);
}

}  // namespace sparsecore
