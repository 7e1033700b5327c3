#ifndef SPARSECORE_SERVER_INGEST_OTLP_EXPORTS_H_
#define SPARSECORE_SERVER_INGEST_OTLP_EXPORTS_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "engine/base/mutex.h"
#include "proto/otlp.pb.h"
#include "server/base/metric_page.h"
#include "server/ingest/intake.h"
#include "server/scoring/scoring_worker.h"

namespace sparsecore {

struct OtlpExport {
  absl::string_view bytes;  // An ExportLogsServiceRequest, which may be compressed.
  bool is_json = false;
  std::string peer;
  absl::Time deadline = absl::InfiniteFuture();
  std::function<bool()> is_cancelled;
};

// Scores OpenTelemetry's log exports, whether they came by gRPC or by HTTP. They take turns, in the
// order in which they came, so only one is ever decompressed. Thread-safe.
class OtlpExports {
 public:
  using Response = opentelemetry::proto::collector::logs::v1::ExportLogsServiceResponse;

  // Past either, an export gets Unavailable, which senders retry. A Collector sends ten at a time.
  static constexpr size_t kMaxWaiting = 16;
  static constexpr size_t kMaxWaitingBytes = size_t{64} << 20;

  explicit OtlpExports(WorkerPool& workers) : workers_(workers) {}

  // Returns once its records are scored, and their alerts are on disk.
  absl::StatusOr<Response> Score(const OtlpExport& request);

  // How many are being scored, or wait for their turn.
  size_t waiting() const;
  void CountFailure(const absl::Status& status) {
    workers_.context().metrics.CountFailedRequest(status);
  }
  void AddMetrics(MetricPage& page) const;

 private:
  absl::Status ScoreInTurn(const OtlpExport& request, Intake& intake);

  WorkerPool& workers_;
  std::atomic<uint64_t> scored_ = 0;
  std::atomic<uint64_t> rejected_ = 0;
  mutable Mutex mutex_;
  CondVar turn_;
  std::deque<const Intake*> line_ ABSL_GUARDED_BY(mutex_);  // The first is being scored.
  size_t line_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

absl::Status TooManyExports();

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_INGEST_OTLP_EXPORTS_H_
