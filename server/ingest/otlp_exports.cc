#include "server/ingest/otlp_exports.h"

#include <utility>

#include "absl/time/clock.h"
#include "engine/base/status.h"
#include "server/ingest/otlp_json.h"
#include "server/ingest/otlp_reader.h"
#include "server/rpc/grpc_port.h"

namespace sparsecore {

namespace {

absl::Status ExportCancelled() { return absl::CancelledError("the caller has gone"); }

absl::Status ScoreExport(const OtlpExport& request, Intake& intake) {
  if (request.is_cancelled()) return ExportCancelled();
  RequestBytes inflated;
  SC_ASSIGN_OR_RETURN(absl::string_view bytes, inflated.Inflate(request.bytes, kMaxOtlpBytes));
  std::string converted;
  if (request.is_json) {
    SC_ASSIGN_OR_RETURN(converted, OtlpFromJson(bytes));
    bytes = converted;
  }
  uint64_t scored = 0;
  SC_RETURN_IF_ERROR(ForEachLogRecord(bytes, [&](auto record, absl::string_view host) {
    // Its sender will try again, and all that is scored from here on would be scored twice.
    if (absl::Now() >= request.deadline) {
      return absl::DeadlineExceededError("the deadline has passed");
    }
    const bool new_lot = std::exchange(scored, intake.scored()) != intake.scored();
    if (new_lot && request.is_cancelled()) return ExportCancelled();
    v1::Event event;
    Envelope envelope = {.sender = host.empty() ? request.peer : std::string(host),
                         .sender_is_address = host.empty()};
    const absl::Status read = ReadLogRecord(record, event, envelope);
    if (read.ok()) return intake.Add(event, std::move(envelope));
    intake.Reject(read.message());
    return absl::OkStatus();
  }));
  return intake.Finish();
}

}  // namespace

absl::Status TooManyExports() {
  return absl::UnavailableError(
      "too many exports are waiting and none of these records was scored; send them again shortly");
}

absl::StatusOr<OtlpExports::Response> OtlpExports::Score(const OtlpExport& request) {
  Intake intake(workers_);
  const absl::Status status = ScoreInTurn(request, intake);
  scored_ += intake.scored();
  rejected_ += intake.rejected();
  SC_RETURN_IF_ERROR(status);
  // The sender gets no alerts in its reply, and forgets the records once it has that.
  if (intake.alerted()) workers_.context().alerts.Sync();
  Response response;
  if (intake.rejected() > 0) {
    response.mutable_partial_success()->set_rejected_log_records(
        static_cast<int64_t>(intake.rejected()));
    response.mutable_partial_success()->set_error_message(intake.first_error());
  }
  return response;
}

absl::Status OtlpExports::ScoreInTurn(const OtlpExport& request, Intake& intake) {
  if (request.is_cancelled()) return ExportCancelled();
  const size_t bytes = request.bytes.size();
  MutexLock lock(mutex_);
  if (line_.size() == kMaxWaiting || (!line_.empty() && line_bytes_ + bytes > kMaxWaitingBytes)) {
    return TooManyExports();
  }
  line_.push_back(&intake);
  line_bytes_ += bytes;
  while (line_.front() != &intake) turn_.Wait(lock);
  lock.Unlock();

  absl::Status status = ScoreExport(request, intake);

  lock.Lock();
  line_.pop_front();
  line_bytes_ -= bytes;
  turn_.NotifyAll();
  return status;
}

size_t OtlpExports::waiting() const {
  const MutexLock lock(mutex_);
  return line_.size();
}

void OtlpExports::AddMetrics(MetricPage& page) const {
  page.Family("otlp_records_total", "Log records that came by OTLP.")
      .Value(scored_.load(), {{"outcome", "scored"}})
      .Value(rejected_.load(), {{"outcome", "rejected"}});
}

}  // namespace sparsecore
