#include "server/metrics/close_exposer.h"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <future>
#include <string>

#include "absl/strings/strip.h"
#include "prometheus/exposer.h"

namespace sparsecore {
namespace {

void Knock(const Address& address) {
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.host, "["), "]"));
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(address.port).c_str(), &hints, &found) != 0) return;
  const int connection = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  // The first packet is all that is needed, so the result is of no interest.
  static_cast<void>(connect(connection, found->ai_addr, found->ai_addrlen));
  close(connection);
  freeaddrinfo(found);
}

}  // namespace

// CivetWeb looks at its stop flag only when its poll() of the listening socket returns.
void CloseExposer(std::unique_ptr<prometheus::Exposer> exposer, const Address& address) {
  const std::future<void> closed = std::async(std::launch::async, [&] { exposer.reset(); });
  while (closed.wait_for(std::chrono::milliseconds(10)) == std::future_status::timeout) {
    Knock(address);
  }
}

}  // namespace sparsecore
