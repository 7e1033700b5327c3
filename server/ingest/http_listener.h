#ifndef SPARSECORE_SERVER_INGEST_HTTP_LISTENER_H_
#define SPARSECORE_SERVER_INGEST_HTTP_LISTENER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/access/access_control.h"
#include "server/base/time.h"
#include "server/http/http_server.h"
#include "server/ingest/listener.h"
#include "server/ingest/otlp_exports.h"
#include "server/rpc/grpc_port.h"

namespace sparsecore {

struct HttpListenerOptions {
  std::optional<Address> listen;
  std::vector<std::string> hosts;  // Further names by which it is reached; see SameSite.
};

// The port with the web page, every call as JSON, and OTLP/HTTP.
class HttpListener final : public Listener {
 public:
  // `grpc` must be started before it, and stopped after its Drain().
  HttpListener(HttpListenerOptions options, size_t max_connections, const AccessControl& access,
               const GrpcPort& grpc, OtlpExports& exports, Clock clock)
      : options_(std::move(options)),
        max_connections_(max_connections),
        access_(access),
        grpc_(grpc),
        exports_(exports),
        clock_(std::move(clock)) {}

  absl::Status Start() override;
  void AddMetrics(MetricPage& page) const override;
  void Drain(absl::Time deadline) override;

  // With the port that was bound.
  std::optional<Address> address() const;

 private:
  HttpRoute OtlpRoute();

  const HttpListenerOptions options_;
  const size_t max_connections_;
  const AccessControl& access_;
  const GrpcPort& grpc_;
  OtlpExports& exports_;
  const Clock clock_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_INGEST_HTTP_LISTENER_H_
