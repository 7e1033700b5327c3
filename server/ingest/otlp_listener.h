#ifndef SPARSECORE_SERVER_INGEST_OTLP_LISTENER_H_
#define SPARSECORE_SERVER_INGEST_OTLP_LISTENER_H_

#include <cstddef>
#include <map>
#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "grpcpp/impl/service_type.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/sync_stream.h"
#include "server/access/access_control.h"
#include "server/ingest/listener.h"
#include "server/ingest/otlp_exports.h"
#include "server/net/address.h"
#include "server/rpc/call_guard.h"
#include "server/rpc/grpc_port.h"

namespace sparsecore {

// OpenTelemetry's LogsService. Calls run on gRPC's thread pool. Thread-safe.
class OtlpListener final : public Listener, private grpc::Service {
 public:
  static constexpr char kName[] = "opentelemetry.proto.collector.logs.v1.LogsService";

  OtlpListener(std::optional<Address> address, size_t max_connections, const AccessControl& access,
               OtlpExports& exports, Clock clock);

  absl::Status Start() override;
  void SetReady(bool ready) override;
  void AddMetrics(MetricPage& page) const override;
  void Drain(absl::Time deadline) override;

  // With the port that was bound.
  const std::optional<Address>& address() const { return address_; }

 private:
  // Unary on the wire. As a stream, the request is not read until the caller has been admitted.
  using Stream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

  absl::Status Export(const grpc::ServerContext& context, Stream& stream);
  absl::Status Receive(const grpc::ServerContext& context, Stream& stream, grpc::ByteBuffer& wire);

  std::optional<Address> address_;
  const size_t max_connections_;
  const AccessControl& access_;
  OtlpExports& exports_;
  const Clock clock_;
  Mutex mutex_;
  // Since when.
  std::map<const grpc::ServerContext*, absl::Time> receiving_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<GrpcPort> port_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_INGEST_OTLP_LISTENER_H_
