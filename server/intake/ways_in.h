#ifndef SPARSECORE_SERVER_INTAKE_WAYS_IN_H_
#define SPARSECORE_SERVER_INTAKE_WAYS_IN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/access/access_control.h"
#include "server/intake/otlp_service.h"
#include "server/intake/syslog_intake.h"
#include "server/rpc/grpc_port.h"

namespace sparsecore {

// The listeners for log shippers, each of which is there only if it has an address.
class WaysIn {
 public:
  // `access`, and what `queue` names, must outlive it.
  WaysIn(Intake::Queue queue, const AccessControl& access)
      : queue_(std::move(queue)), access_(access) {}

  // Once there are threads to score.
  absl::Status Start(const std::optional<Address>& otlp, const SyslogOptions& syslog,
                     size_t max_connections);

  // While there still are. Scores what has been received, and gives OTLP until `deadline` for that.
  void Stop(absl::Time deadline);

  // Null if it does not listen for that.
  const GrpcPort* otlp_port() const { return otlp_port_.get(); }
  const SyslogListener* syslog() const { return syslog_.get(); }

  OtlpStats otlp_stats() const { return otlp_.stats(); }
  uint64_t failed_syslog_messages() const { return syslog_intake_.failed(); }

 private:
  const Intake::Queue queue_;
  const AccessControl& access_;
  OtlpService otlp_{queue_, CallGuard(access_)};
  SyslogIntake syslog_intake_{queue_, access_};
  std::unique_ptr<GrpcPort> otlp_port_;
  std::unique_ptr<SyslogListener> syslog_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_INTAKE_WAYS_IN_H_
