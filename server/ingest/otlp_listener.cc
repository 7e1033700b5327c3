#include "server/ingest/otlp_listener.h"

#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "engine/base/status.h"
#include "grpcpp/support/method_handler.h"
#include "proto/otlp.pb.h"
#include "server/ingest/otlp_reader.h"
#include "server/net/address.h"
#include "server/rpc/calls.h"
#include "server/rpc/grpc_port.h"

namespace sparsecore {
namespace {

absl::Status TooManyExports() {
  return absl::UnavailableError(
      "too many exports are waiting and none of these records was scored; send them again shortly");
}

absl::Status ExportCancelled() { return absl::CancelledError("the caller has gone"); }

absl::Status ScoreExport(const grpc::ServerContext& context, grpc::ByteBuffer& wire,
                         Intake& intake) {
  if (context.IsCancelled()) return ExportCancelled();
  RequestBytes holder;
  SC_ASSIGN_OR_RETURN(const absl::string_view request, holder.Take(wire, kMaxOtlpBytes));
  const std::string peer = PeerHost(context.peer());
  const absl::Time deadline = absl::FromChrono(context.deadline());
  uint64_t scored = 0;
  SC_RETURN_IF_ERROR(ForEachLogRecord(request, [&](auto record, absl::string_view host) {
    // Its sender will try again, and all that is scored from here on would be scored twice.
    if (absl::Now() >= deadline) return absl::DeadlineExceededError("the deadline has passed");
    const bool new_lot = std::exchange(scored, intake.scored()) != intake.scored();
    if (new_lot && context.IsCancelled()) return ExportCancelled();
    v1::Event event;
    Envelope envelope = {.sender = host.empty() ? peer : std::string(host),
                         .sender_is_address = host.empty()};
    const absl::Status read = ReadLogRecord(record, event, envelope);
    if (read.ok()) return intake.Add(event, std::move(envelope));
    intake.Reject(read.message());
    return absl::OkStatus();
  }));
  return intake.Finish();
}

grpc::ByteBuffer ExportResponse(const Intake& intake) {
  opentelemetry::proto::collector::logs::v1::ExportLogsServiceResponse response;
  if (intake.rejected() > 0) {
    response.mutable_partial_success()->set_rejected_log_records(intake.rejected());
    response.mutable_partial_success()->set_error_message(intake.first_error());
  }
  const grpc::Slice bytes(response.SerializeAsString());
  return {&bytes, 1};
}

}  // namespace

OtlpListener::OtlpListener(std::optional<Address> address, size_t max_connections,
                           const AccessControl& access, WorkerPool& workers)
    : address_(std::move(address)),
      max_connections_(max_connections),
      access_(access),
      workers_(workers) {
  // As generated code does it, but with bytes for messages.
  using Handler =
      grpc::internal::BidiStreamingHandler<OtlpListener, grpc::ByteBuffer, grpc::ByteBuffer>;
  const auto handle = [](OtlpListener* self, grpc::ServerContext* context, Stream* stream) {
    return CallGuard(self->access_).Run(*context, "Export", Rights::kScore, [&] {
      absl::Status status = self->Export(*context, *stream);
      if (!status.ok()) self->workers_.context().metrics.CountFailedRequest(status);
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
  page.Family("otlp_records_total", "Log records that came by OTLP.")
      .Value(scored_.load(), {{"outcome", "scored"}})
      .Value(rejected_.load(), {{"outcome", "rejected"}});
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
  Intake intake(workers_);
  const absl::Status status = ScoreInTurn(context, wire, intake);
  scored_ += intake.scored();
  rejected_ += intake.rejected();
  SC_RETURN_IF_ERROR(status);
  // The sender gets no alerts in its reply, and forgets the records once it has that.
  if (intake.alerted()) workers_.context().alerts.Sync();
  stream.WriteLast(ExportResponse(intake), {});
  return absl::OkStatus();
}

absl::Status OtlpListener::Receive(const grpc::ServerContext& context, Stream& stream,
                                   grpc::ByteBuffer& wire) {
  const absl::Time now = workers_.context().clock();
  MutexLock lock(mutex_);
  if (receiving_.size() + line_.size() >= kMaxCalls) {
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

absl::Status OtlpListener::ScoreInTurn(const grpc::ServerContext& context, grpc::ByteBuffer& wire,
                                       Intake& intake) {
  if (context.IsCancelled()) return ExportCancelled();
  const size_t bytes = wire.Length();
  MutexLock lock(mutex_);
  if (!line_.empty() && line_bytes_ + bytes > kMaxWaitingBytes) return TooManyExports();
  line_.push_back(&intake);
  line_bytes_ += bytes;
  while (line_.front() != &intake) turn_.Wait(lock);
  lock.Unlock();
  absl::Status status = ScoreExport(context, wire, intake);
  lock.Lock();
  line_.pop_front();
  line_bytes_ -= bytes;
  turn_.NotifyAll();
  return status;
}

}  // namespace sparsecore
