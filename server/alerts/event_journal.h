#ifndef SPARSECORE_SERVER_ALERTS_EVENT_JOURNAL_H_
#define SPARSECORE_SERVER_ALERTS_EVENT_JOURNAL_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/alerts/alert.h"
#include "server/alerts/alert_store.h"
#include "server/alerts/event_ring.h"
#include "server/alerts/scored_event.h"
#include "server/base/metric_page.h"
#include "server/store/database.h"

namespace sparsecore {

class AlertPipeline;

inline constexpr uint32_t kDefaultAlertPage = 100;
inline constexpr uint32_t kMaxAlertPage = 1000;
// For a request's `limit`.
constexpr uint32_t AlertPageSize(uint32_t limit) {
  return limit == 0 ? kDefaultAlertPage : std::min(limit, kMaxAlertPage);
}

// Gives scored events their ids, and finds them again by those: alerts on disk, and the latest
// events of any kind in memory. Thread-safe.
class EventJournal {
 public:
  // For a store with no server. It only reads the disk.
  explicit EventJournal(Database& database) : database_(database) {}
  // For a server. `run` goes into every id. It must be random, because it tells this process from
  // earlier ones and from other servers.
  EventJournal(Database& database, AlertPipeline& pipeline, size_t recent_bytes, uint64_t run);

  // Gives each event of `batch` its id, and keeps it in memory. Only for a server.
  void Add(ScoredBatch& batch, absl::Time now) { recent_->Add(batch, now); }
  // The same, in memory of their own, so that replays never push a live event out.
  void AddReplayed(ScoredBatch& batch, absl::Time now) { replayed_->Add(batch, now); }

  // InvalidArgument if `id` is not one. NotFound says why the event is gone, and what to do.
  absl::StatusOr<ScoredEvent> Find(absl::string_view id) const;
  absl::StatusOr<Alert> FindAlert(absl::string_view id) const;
  absl::StatusOr<AlertPage> ListAlerts(const AlertQuery& query) const;
  absl::StatusOr<v1::FindingEvents> EventsOf(const v1::Finding& finding) const;

  void AddMetrics(MetricPage& page) const;

 private:
  static constexpr uint64_t kFirstReplayedSequence = uint64_t{1} << 48;

  Database& database_;
  AlertPipeline* const pipeline_ = nullptr;
  const std::shared_ptr<EventRing> recent_;  // The pipeline reads it too.
  std::optional<EventRing> replayed_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_EVENT_JOURNAL_H_
