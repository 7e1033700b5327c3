#include "server/ingest/syslog_listener.h"

#include <functional>
#include <span>
#include <utility>

#include "absl/strings/string_view.h"
#include "engine/base/status.h"
#include "server/base/text.h"
#include "server/ingest/intake.h"
#include "spdlog/spdlog.h"

namespace sparsecore {

absl::Status SyslogListener::Start() {
  if (!options_.listen.any()) return absl::OkStatus();
  const auto admit = [this](const std::string& sender, std::span<const std::string> names) {
    const Credentials shown = {.address = sender,
                               .certificate_names = {names.begin(), names.end()}};
    return access_.Admit(shown, "Syslog", Rights::kScore).ok();
  };
  const auto refused = [this](const std::string& sender, absl::string_view reason) {
    access_.audit().Deny({.who = AuditEntry::kAnonymous, .address = sender, .action = "Syslog"},
                         reason);
  };
  SC_ASSIGN_OR_RETURN(
      receiver_,
      SyslogReceiver::Start(options_, max_connections_, access_.tls(),
                            {std::bind_front(&SyslogListener::Score, this), admit, refused}));
  return absl::OkStatus();
}

void SyslogListener::AddMetrics(MetricPage& page) const {
  const SyslogStats stats = receiver_ == nullptr ? SyslogStats() : receiver_->stats();
  page.Family("syslog_messages_total", "Syslog messages taken in.").Value(stats.messages);
  page.Family("syslog_truncated_total", "Syslog messages whose end was cut or never came.")
      .Value(stats.truncated);
  page.Family("syslog_dropped_total", "Syslog that was not scored.")
      .Value(stats.overflowed, {{"cause", "overflow"}})
      .Value(stats.not_allowed, {{"cause", "not_allowed"}})
      .Value(stats.failed_handshakes, {{"cause", "tls"}})
      .Value(failed_.load(), {{"cause", "failed"}});
  stats.connections.AddMetrics("syslog", page);
}

void SyslogListener::Drain(absl::Time /*deadline*/) {
  if (receiver_ != nullptr) receiver_->Stop();
}

void SyslogListener::Score(std::vector<ReceivedMessage> messages) {
  Intake intake(workers_);
  absl::Status status;
  for (ReceivedMessage& message : messages) {
    v1::Event event;
    event.set_message(std::move(message.text));
    status.Update(
        intake.Add(event, {.sender = std::move(message.sender), .truncated = message.truncated}));
  }
  status.Update(intake.Finish());
  if (intake.scored() == messages.size()) return;

  failed_ += messages.size() - intake.scored();
  const absl::Time now = workers_.context().clock();
  if (now - last_warning_ < absl::Minutes(1)) return;
  last_warning_ = now;
  spdlog::warn("a syslog message could not be scored: {}",
               Printable(status.ok() ? intake.first_error() : status.message()));
}

}  // namespace sparsecore
