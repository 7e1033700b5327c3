#include "server/metrics/exposer.h"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <exception>
#include <future>
#include <string>

#include "CivetServer.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "prometheus/exposer.h"
#include "server/text/text.h"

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

int AnswerReadiness(mg_connection* connection, void* readiness) {
  const absl::Status status = (*static_cast<Readiness*>(readiness))();
  const std::string text = (status.ok() ? "ready" : Printable(status.message())) + "\n";
  const bool head = absl::string_view(mg_get_request_info(connection)->request_method) == "HEAD";
  const std::string response =
      absl::StrCat("HTTP/1.1 ", status.ok() ? "200 OK" : "503 Service Unavailable",
                   "\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: ", text.size(),
                   "\r\nConnection: close\r\n\r\n", head ? "" : text);
  mg_write(connection, response.data(), response.size());
  return status.ok() ? 200 : 503;
}

}  // namespace

absl::StatusOr<std::unique_ptr<prometheus::Exposer>> OpenExposer(const Address& address,
                                                                 Readiness& readiness) {
  // An Exposer shows its web server only to this hook, which has no argument of ours, and which
  // runs on the thread that constructs it.
  thread_local Readiness* handed_over = nullptr;
  handed_over = &readiness;
  CivetCallbacks hooks;
  hooks.init_context = [](const mg_context* server) {
    mg_set_request_handler(const_cast<mg_context*>(server), "/ready$", AnswerReadiness,
                           handed_over);
  };
  try {
    return std::make_unique<prometheus::Exposer>(address.ToString(), /*num_threads=*/2, &hooks);
  } catch (const std::exception&) {
    return ListenError(address, "--metrics-listen");
  }
}

// CivetWeb looks at its stop flag only when its poll() of the listening socket returns.
void CloseExposer(std::unique_ptr<prometheus::Exposer> exposer, const Address& address) {
  const std::future<void> closed = std::async(std::launch::async, [&] { exposer.reset(); });
  while (closed.wait_for(std::chrono::milliseconds(10)) == std::future_status::timeout) {
    Knock(address);
  }
}

}  // namespace sparsecore
