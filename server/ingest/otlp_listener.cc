#include "server/ingest/otlp_listener.h"

#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "engine/base/status.h"
#include "grpcpp/support/method_handler.h"
#include "server/ingest/otlp_reader.h"
#include "server/net/address.h"
#include "server/rpc/calls.h"
#include "server/rpc/grpc_port.h"

namespace sparsecore {

OtlpListener::OtlpListener(std::optional<Address> address, size_t max_connections,
                           const AccessControl& access, OtlpExports& exports, Clock clock)
    : address_(std::move(address)),
      max_connections_(max_connections),
      access_(access),
      exports_(exports),
      clock_(std::move(clock)) {
  // As generated code does it, but with bytes for messages.
  using Handler =
      grpc::internal::BidiStreamingHandler<OtlpListener, grpc::ByteBuffer, grpc::ByteBuffer>;
  const auto handle = [](OtlpListener* self, grpc::ServerContext* context, Stream* stream) {
    return CallGuard(self->access_).Run(*context, "Export", Rights::kScore, [&] {
      absl::Status status = self->Export(*context, *stream);
      if (!status.ok()) self->exports_.CountFailure(status);
      return status;
    });
  };
  AddMethod(new grpc::internal::RpcServiceMethod(
      "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
      grpc::internal::RpcMethod::BIDI_STREAMING, new Handler(handle, this)));
}

absl::Status OtlpListener::Start() {
  if (!address_) return absl::OkStatus();
  SC_ASSIGN_OR_RETURN(auto gate,
                      ConnectionGate::Bind(*address_, "--otlp-listen", max_connections_));
  address_ = gate->address();
  port_ = std::make_unique<GrpcPort>(std::move(gate), access_.tls(), kMaxOtlpBytes);
  port_->builder().RegisterService(this);
  return port_->Start();
}

void OtlpListener::SetReady(bool ready) {
  if (port_ == nullptr) return;
  for (const char* service : {"", kName}) port_->SetServing(service, ready);
}

void OtlpListener::AddMetrics(MetricPage& page) const {
  (port_ == nullptr ? ConnectionStats() : port_->gate().stats()).AddMetrics("otlp", page);
}

void OtlpListener::Drain(absl::Time deadline) {
  if (port_ == nullptr || !port_->started()) return;
  port_->Drain();
  port_->Stop(deadline);
}

absl::Status OtlpListener::Export(const grpc::ServerContext& context, Stream& stream) {
  grpc::ByteBuffer wire;
  SC_RETURN_IF_ERROR(Receive(context, stream, wire));
  RequestBytes holder;
  SC_ASSIGN_OR_RETURN(const absl::string_view bytes, holder.Join(wire));
  SC_ASSIGN_OR_RETURN(const OtlpExports::Response response,
                      exports_.Score({.bytes = bytes,
                                      .peer = PeerHost(context.peer()),
                                      .deadline = absl::FromChrono(context.deadline()),
                                      .is_cancelled = [&] { return context.IsCancelled(); }}));
  const grpc::Slice encoded(response.SerializeAsString());
  stream.WriteLast(grpc::ByteBuffer(&encoded, 1), {});
  return absl::OkStatus();
}

absl::Status OtlpListener::Receive(const grpc::ServerContext& context, Stream& stream,
                                   grpc::ByteBuffer& wire) {
  const absl::Time now = clock_();
  MutexLock lock(mutex_);
  if (receiving_.size() + exports_.waiting() >= OtlpExports::kMaxWaiting) {
    // Or senders that have stalled, and set no deadline, would keep the rest out for good.
    for (const auto& [call, since] : receiving_) {
      if (now - since >= absl::Minutes(1)) call->TryCancel();
    }
    return TooManyExports();
  }
  receiving_[&context] = now;
  lock.Unlock();
  const bool received = stream.Read(&wire);
  lock.Lock();
  receiving_.erase(&context);
  return received ? absl::OkStatus() : absl::InvalidArgumentError("the call has no request");
}

}  // namespace sparsecore
