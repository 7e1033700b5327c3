#ifndef SPARSECORE_SERVER_ALERTS_FORWARDER_H_
#define SPARSECORE_SERVER_ALERTS_FORWARDER_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/alerts/finding_log.h"
#include "server/base/metric_page.h"
#include "server/base/outage_log.h"
#include "server/base/periodic_task.h"
#include "server/net/kafka_client.h"
#include "server/net/syslog_sender.h"
#include "server/store/database.h"

namespace sparsecore {

// What every reader of the log reports. `missed` were no longer kept when it got to them.
void AddOutputMetrics(const std::string& output, uint64_t sent, uint64_t missed, MetricPage& page);

// Takes findings from the log to one destination at least once, on a thread of its own. A finding
// counts as sent only once the destination has confirmed it. Until then it is sent again after any
// failure, and after a restart, since the confirmed place is in the store. Thread-safe.
class Forwarder {
 public:
  using Send = std::function<absl::Status(std::span<const v1::Finding>)>;

  struct Output {
    std::string name;
    Send send;
    size_t at_once = 1;  // The most that `send` gets.
    // Succeeds if all that `send` has accepted since the last call has arrived for good.
    std::function<absl::Status()> confirm = absl::OkStatus;
    // How long to wait for more findings before confirming. Longer confirms less often.
    absl::Duration linger;
    // If set, another thread calls it to limit how much longer the calls above may wait.
    std::function<void(absl::Duration)> hurry;
  };

  static absl::StatusOr<Output> ToFile(const std::string& path);
  static absl::StatusOr<Output> ToSyslog(const SyslogDestination& destination, const TlsPaths& tls);
  static absl::StatusOr<Output> ToKafka(const KafkaCluster& cluster, const std::string& topic);

  // An output whose name is new to the store starts at the end of the log.
  static absl::StatusOr<std::unique_ptr<Forwarder>> Start(Output output, const FindingLog& log,
                                                          Database& database);

  // First sends and confirms what is left, unless that fails or takes more than a few seconds.
  ~Forwarder();

  // The last sequence that it no longer needs.
  uint64_t place() const { return place_; }
  void AddMetrics(MetricPage& page) const;

 private:
  using Instant = std::chrono::steady_clock::time_point;

  static constexpr uint64_t kMaxWindow = 8192;

  Forwarder(Output output, const FindingLog& log, Database& database, uint64_t place);

  // Sends the next page if there is one within `patience`, and confirms if that is due.
  absl::Status Step(absl::Duration patience);
  absl::Status SendPage(absl::Duration patience);
  bool IsConfirmationDue() const;
  absl::Status Confirm();
  void SkipTo(uint64_t sequence);
  void SavePlace();

  const Output output_;
  const FindingLog& log_;
  Database& database_;
  std::atomic<uint64_t> place_;  // The last sequence that is confirmed or missed.
  std::atomic<uint64_t> sent_ = 0;
  std::atomic<uint64_t> missed_ = 0;
  std::atomic<uint64_t> failures_ = 0;

  // The thread's own.
  uint64_t cursor_;           // The last sequence that has left.
  uint64_t unconfirmed_ = 0;  // How many findings after place_ have left.
  // The most that may be unconfirmed. It shrinks with each loss, so that there is progress even if
  // the destination breaks every long connection.
  uint64_t window_ = kMaxWindow;
  Instant first_send_;  // Of those that are unconfirmed.
  Instant last_send_;
  std::optional<uint64_t> saved_place_;
  Instant next_save_;  // Later than now only after a failure.

  OutageLog outages_{"sending findings to " + output_.name};
  PeriodicTask task_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_FORWARDER_H_
