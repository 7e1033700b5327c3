#ifndef SPARSECORE_SERVER_HTTP_HTTP_SERVER_H_
#define SPARSECORE_SERVER_HTTP_HTTP_SERVER_H_

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/net/address.h"
#include "server/net/connection_gate.h"
#include "server/net/tls_files.h"

namespace sparsecore {

struct HttpRequest {
  // Unset if it has no such header. `name` is in lower case.
  std::optional<absl::string_view> header(const std::string& name) const;

  std::string path;
  std::map<std::string, std::string> headers;
  std::string body;
  // The IP addresses of the connection's two ends.
  std::string peer;
  std::string local;
  std::vector<std::string> certificate_names;  // Of the client's, which TLS has verified.
  std::stop_token stop;                        // The server will wait no longer for the answer.
};

struct HttpResponse {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  std::map<std::string, std::string> headers;
};

// May refuse a request by its head, so that its body is never held. It must not wait.
using HttpScreen = std::function<std::optional<HttpResponse>(const HttpRequest&)>;

struct HttpRoute {
  std::function<HttpResponse(const HttpRequest&)> answer;
  // It may wait, as for the disk. It then runs on another thread, and holds up no quick route.
  bool slow = false;
  // With a limit it takes POST, and otherwise GET and HEAD.
  size_t max_body_bytes = 0;
  HttpScreen screen;
};

struct HttpOptions {
  // One more closes the one that has been idle for longest, so that a probe always gets in. So does
  // one more than a peer's share, among that peer's.
  size_t max_connections = 256;
  size_t threads = 1;                          // For slow routes.
  const TlsFiles* tls = nullptr;               // It must outlive the server.
  HttpScreen screen;                           // For every request.
  std::map<std::string, std::string> headers;  // For every response.
};

// One thread serves every connection, and an idle one costs only its socket.
class HttpServer {
 public:
  // Of all the bodies that are arriving or being answered. Past it, a request gets 503.
  static constexpr size_t kMaxHeldBytes = size_t{256} << 20;

  // `flag` is the one that chooses the address.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Bind(const Address& address,
                                                          absl::string_view flag,
                                                          HttpOptions options = {});
  virtual ~HttpServer() = default;  // Stops at once.

  // Call it once. The keys are paths.
  virtual void Serve(std::map<std::string, HttpRoute> routes) = 0;
  // Takes no more requests, and lets those that are being answered finish within `patience`. No
  // route runs after it.
  virtual void Stop(absl::Duration patience) = 0;

  virtual Address address() const = 0;  // With the port that was bound.
  // Those that were closed to make room count as refused.
  virtual ConnectionStats stats() const = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_HTTP_HTTP_SERVER_H_
