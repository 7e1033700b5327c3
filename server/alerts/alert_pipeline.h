#ifndef SPARSECORE_SERVER_ALERTS_ALERT_PIPELINE_H_
#define SPARSECORE_SERVER_ALERTS_ALERT_PIPELINE_H_

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/base/mutex.h"
#include "server/alerts/alert.h"
#include "server/alerts/alert_store.h"
#include "server/alerts/context_keeper.h"
#include "server/alerts/finding_groups.h"
#include "server/alerts/finding_log.h"
#include "server/alerts/forwarder.h"
#include "server/alerts/mutes.h"
#include "server/alerts/retention_clock.h"
#include "server/base/metric_page.h"
#include "server/base/outage_log.h"
#include "server/base/periodic_task.h"
#include "server/base/time.h"
#include "server/net/syslog_sender.h"

namespace sparsecore {

struct AlertOptions {
  absl::Duration max_age() const { return absl::Hours(24) * days; }

  // Alerts stay on disk until either limit is passed, and the oldest go first. Findings have the
  // same limit of age. The alerts of replays get a further tenth of the size.
  double days = 30;
  double megabytes = 1000;
  // Alerts that wait in memory. It rides out a stall of the disk in a storm. Past it, scoring
  // waits, which slows the senders.
  size_t queue_bytes = size_t{24} << 20;
  // If the disk takes nothing for this long, scoring goes on, and drops the alerts that find no
  // room.
  absl::Duration patience = absl::Seconds(10);
  // Alerts that are kept in memory while writes fail. Later ones are in findings, but not stored.
  size_t unstored_bytes = size_t{64} << 20;
};

struct FindingsOptions {
  // The longest that repeats are gathered. Longer gives fewer findings in a storm, and later.
  absl::Duration window = absl::Minutes(5);
  // More lets a reader be away for longer, and a finding's id work for longer.
  uint64_t keep = 100'000;

  std::string file;
  std::optional<SyslogDestination> syslog;
  TlsPaths syslog_tls;
  KafkaCluster kafka;
  std::string kafka_topic;
  Forwarder::Send primary;  // A replica's way to its primary.
};

// The way of an alert to the disk and to a SIEM. Workers put it in one queue. On the pipeline's
// thread, the
//
//   alert_store      keeps it, and unless one of the
//   mutes            holds it back,
//   finding_groups   counts it in a finding, which goes into the
//   finding_log      where each WatchFindings call, and a
//   forwarder        for the file, syslog, Kafka and a replica's primary, reads at its own pace.
//   ecs              is the form in which it leaves, and the
//   context_keeper   adds to the alert_store what its source sent around it.
//
// Thread-safe; a database must have only one.
class AlertPipeline {
 public:
  // `run` is as in an EventId.
  static absl::StatusOr<std::unique_ptr<AlertPipeline>> Start(const AlertOptions& alerts,
                                                              const FindingsOptions& findings,
                                                              Database& database, uint64_t run,
                                                              Clock clock);

  // Flushes, and gives the forwarders a few seconds.
  ~AlertPipeline();

  // Before any alert. Without it, findings have no context.
  void TakeContextFrom(std::shared_ptr<const EventRing> recent);

  // On the request path. Empties `alerts`. It waits only if the queue is full.
  void Add(std::vector<Alert>& alerts);
  // Returns once the alerts that were added before are on disk, and in their findings there, or a
  // write has failed or stalled. Returns whether they are.
  bool Sync();
  // The same, and makes a finding of all that is being gathered.
  void Flush();

  // Live alerts that reached no finding, because the disk had stalled.
  uint64_t dropped() const { return counts_.dropped; }
  // The findings up to this sequence outlast this server: Kafka has them, or else a replica's
  // primary. With neither, the store is all there is, and it is the last.
  uint64_t LastSafeFinding() const { return keeper_ == nullptr ? log_->last() : keeper_->place(); }
  // Whether so many are not yet safe that the log may soon delete some.
  bool HasTooManyUnsafeFindings() const {
    const uint64_t safe = LastSafeFinding();
    return log_->last() - safe > max_unsafe_;
  }

  // See FindingLog::Adopt().
  absl::Status Adopt(std::vector<v1::Finding> findings) { return log_->Adopt(std::move(findings)); }

  const FindingLog& log() const { return *log_; }
  Mutes& mutes() { return *mutes_; }

  void AddMetrics(MetricPage& page) const;

 private:
  // The live alerts or the replayed ones, on their way to the disk.
  struct Shelf {
    AlertStore store;
    uint64_t max_bytes = 0;
    std::vector<Alert> unstored;
  };

  AlertPipeline(const AlertOptions& options, absl::Duration window, Database& database, Clock clock,
                RetentionClock retention);

  absl::Status StartForwarders(const FindingsOptions& options, Database& database);

  // Waits for the next change of the queue, unless the disk has stalled. Returns whether it has
  // not.
  bool AwaitProgress(MutexLock& lock) ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_);
  // Takes the queue through every stage. Returns whether it held anything.
  bool Process(bool flush);
  void Store(std::vector<Alert> alerts, bool retry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(process_mutex_);
  void Publish(std::vector<v1::Finding> due) ABSL_EXCLUSIVE_LOCKS_REQUIRED(process_mutex_);

  const AlertOptions options_;
  const Clock clock_;
  std::unique_ptr<FindingLog> log_;
  std::unique_ptr<Mutes> mutes_;
  std::vector<std::unique_ptr<Forwarder>> forwarders_;
  const Forwarder* keeper_ = nullptr;  // See LastSafeFinding().
  uint64_t max_unsafe_ = 0;

  Mutex queue_mutex_;
  std::vector<Alert> queue_ ABSL_GUARDED_BY(queue_mutex_);
  size_t queue_bytes_ ABSL_GUARDED_BY(queue_mutex_) = 0;
  CondVar progress_;
  // Calls of Sync() so far, and how many of them a whole pass has followed.
  uint64_t syncs_ ABSL_GUARDED_BY(queue_mutex_) = 0;
  uint64_t synced_ ABSL_GUARDED_BY(queue_mutex_) = 0;
  bool all_stored_ ABSL_GUARDED_BY(queue_mutex_) = true;  // After the latest pass.
  bool stalled_ ABSL_GUARDED_BY(queue_mutex_) = false;    // A wait has run out of patience.
  bool idle_ ABSL_GUARDED_BY(queue_mutex_) = false;       // The next alert wakes the task.

  Mutex process_mutex_ ABSL_ACQUIRED_BEFORE(queue_mutex_);
  std::array<Shelf, 2> shelves_ ABSL_GUARDED_BY(process_mutex_);  // By AlertStore::Traffic.
  size_t unstored_bytes_ ABSL_GUARDED_BY(process_mutex_) = 0;
  bool findings_stored_ ABSL_GUARDED_BY(process_mutex_) = true;
  FindingGroups groups_ ABSL_GUARDED_BY(process_mutex_);
  std::optional<ContextKeeper> contexts_ ABSL_GUARDED_BY(process_mutex_);
  RetentionClock retention_ ABSL_GUARDED_BY(process_mutex_);
  std::chrono::steady_clock::time_point last_pass_ ABSL_GUARDED_BY(process_mutex_) =
      std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point next_retry_ ABSL_GUARDED_BY(process_mutex_);
  OutageLog alert_outages_ ABSL_GUARDED_BY(process_mutex_){"storing alerts"};
  OutageLog finding_outages_ ABSL_GUARDED_BY(process_mutex_){"storing findings"};

  struct {
    std::atomic<uint64_t> dropped, stored, unstored, stored_bytes, failed_alert_writes;
    std::atomic<uint64_t> grouped, muted, findings, failed_finding_writes;
  } counts_;

  bool started_ = false;
  PeriodicTask task_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_ALERT_PIPELINE_H_
