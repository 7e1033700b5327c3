#ifndef SPARSECORE_SERVER_RPC_GRPC_PORT_H_
#define SPARSECORE_SERVER_RPC_GRPC_PORT_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/net/connection_gate.h"
#include "server/net/tls_files.h"

namespace sparsecore {

// One gRPC server on one address, with its TLS, its limits, health and reflection. Compressed
// requests reach handlers as they came; see RequestBytes.
class GrpcPort {
 public:
  // For the calls that take a thread each, which is all but scoring. Past it they are refused.
  static constexpr int kMaxThreads = 256;

  // `tls` may be null, and must outlive it.
  GrpcPort(std::unique_ptr<ConnectionGate> gate, const TlsFiles* tls, int max_request_bytes);

  // For registering services, before Start().
  grpc::ServerBuilder& builder() { return builder_; }

  // The health check answers NOT_SERVING until it is told otherwise.
  absl::Status Start();
  bool started() const { return server_ != nullptr; }

  // Once started. What the health check answers for `service`.
  void SetServing(const std::string& service, bool serving) const;
  // Once started. Takes no more connections, and the health check turns to NOT_SERVING.
  void Drain();
  // After that. Waits for the calls under way, and cancels those that are left at `deadline`.
  void Stop(absl::Time deadline);

  // Once started. For calls from this process, which must end before Stop().
  std::shared_ptr<grpc::Channel> InProcessChannel() const;

  ConnectionGate& gate() const { return *gate_; }

 private:
  grpc::ServerBuilder builder_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<grpc::Server> server_;
  const std::unique_ptr<ConnectionGate> gate_;
};

// Whether a request starts as gzip or zlib do.
bool IsCompressed(absl::string_view bytes);

// A request in one piece, and decompressed. gRPC would inflate all of it before it looked at the
// size, which lets a few megabytes take gigabytes.
class RequestBytes {
 public:
  // Empties `wire`. The result lives as long as this does. ResourceExhausted, as from gRPC itself,
  // if it comes to more than `max_bytes`.
  absl::StatusOr<absl::string_view> Take(grpc::ByteBuffer& wire, size_t max_bytes);
  // The two halves of that.
  absl::StatusOr<absl::string_view> Join(grpc::ByteBuffer& wire);
  absl::StatusOr<absl::string_view> Inflate(absl::string_view bytes, size_t max_bytes);

 private:
  grpc::Slice received_;
  std::string inflated_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_RPC_GRPC_PORT_H_
