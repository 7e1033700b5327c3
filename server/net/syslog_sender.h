#ifndef SPARSECORE_SERVER_NET_SYSLOG_SENDER_H_
#define SPARSECORE_SERVER_NET_SYSLOG_SENDER_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/net/address.h"
#include "server/net/tls_files.h"

namespace sparsecore {

struct SyslogDestination {
  enum class Transport : uint8_t { kUdp, kTcp, kTls };

  // Reads udp://HOST:PORT, tcp://HOST:PORT or tls://HOST:PORT.
  static absl::StatusOr<SyslogDestination> Parse(absl::string_view text);

  Transport transport = Transport::kUdp;
  Address address;
};

// Sends messages of one line to a syslog server. It connects when it needs to, and no step waits
// for more than a few seconds. Not thread-safe.
class SyslogSender {
 public:
  // `tls` is read for each connection. With no authority in it, the system's are trusted.
  static absl::StatusOr<std::unique_ptr<SyslogSender>> Create(const SyslogDestination& destination,
                                                              const TlsPaths& tls);
  virtual ~SyslogSender() = default;

  // Syslog has no receipt, so success only means that the message left.
  virtual absl::Status Send(absl::string_view message) = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_NET_SYSLOG_SENDER_H_
