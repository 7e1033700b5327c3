#include "server/intake/ways_in.h"

#include "engine/base/status.h"
#include "server/intake/otlp_reader.h"

namespace sparsecore {

absl::Status WaysIn::Start(const std::optional<Address>& otlp, const SyslogOptions& syslog,
                           size_t max_connections) {
  if (otlp) {
    SC_ASSIGN_OR_RETURN(auto gate, ConnectionGate::Bind(*otlp, "--otlp-listen", max_connections));
    otlp_port_ = std::make_unique<GrpcPort>(std::move(gate), access_.tls(), kMaxOtlpBytes);
    otlp_port_->builder().RegisterService(&otlp_);
    SC_RETURN_IF_ERROR(otlp_port_->Start());
  }
  if (syslog.listen.any()) {
    SC_ASSIGN_OR_RETURN(syslog_, SyslogListener::Start(syslog, max_connections, access_.tls(),
                                                       syslog_intake_.hooks()));
  }
  return absl::OkStatus();
}

void WaysIn::Stop(absl::Time deadline) {
  if (syslog_ != nullptr) syslog_->Stop();
  if (otlp_port_ == nullptr || !otlp_port_->started()) return;
  otlp_port_->Drain();
  otlp_port_->Stop(deadline);
}

}  // namespace sparsecore
