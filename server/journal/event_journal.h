#ifndef SPARSECORE_SERVER_JOURNAL_EVENT_JOURNAL_H_
#define SPARSECORE_SERVER_JOURNAL_EVENT_JOURNAL_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/journal/scored_event.h"
#include "server/store/database.h"

namespace sparsecore {

class AlertStore;
class AlertWriter;
class EventRing;
class ScoredBatch;

inline constexpr uint32_t kDefaultAlertPage = 100;
inline constexpr uint32_t kMaxAlertPage = 1000;

struct JournalOptions {
  // Alerts stay on disk until either limit is passed, and the oldest go first.
  double alert_days = 30;
  double alert_megabytes = 1000;
  // For the latest events, alerts or not. More leaves longer to report a missed attack by its id.
  double recent_megabytes = 32;
  // For alerts that wait for the disk. More rides out a longer stall before some are dropped.
  size_t pending_bytes = size_t{8} << 20;

  uint64_t alert_bytes() const { return static_cast<uint64_t>(alert_megabytes * 1e6); }
  size_t recent_bytes() const { return static_cast<size_t>(recent_megabytes * 1e6); }
};

struct JournalStats {
  uint64_t recent_events = 0;
  uint64_t alerts_written = 0;
  uint64_t alerts_dropped = 0;
  uint64_t failed_writes = 0;
  uint64_t alert_bytes = 0;  // On disk.
};

// Gives scored events their ids, and finds them again by those. Alerts are kept on disk, and the
// latest events of any kind in memory. Thread-safe; a database must have only one.
class EventJournal {
 public:
  // Only reads, and only the disk, until StartRecording(). That suits a store with no server.
  EventJournal(Database& database, const JournalOptions& options,
               std::function<absl::Time()> clock);

  // Writes the alerts that are still waiting.
  ~EventJournal();

  // Call it once, before other threads have the journal. `run` goes into every id, and must be
  // random: it is what tells this process from earlier ones and from other servers.
  void StartRecording(uint64_t run);

  // Once it records: gives each event of `batch` its id, and keeps it. Never waits for the disk.
  void Add(ScoredBatch& batch);

  // InvalidArgument if `id` is not one. NotFound says why the event is gone, and what to do.
  absl::StatusOr<ScoredEvent> Find(absl::string_view id) const;

  // Up to `limit`, latest first. They are older than the id `before`, unless that is empty.
  absl::StatusOr<std::vector<ScoredEvent>> ListAlerts(size_t limit,
                                                      absl::string_view before = "") const;

  JournalStats stats() const;

 private:
  const JournalOptions options_;
  const std::function<absl::Time()> clock_;
  const std::unique_ptr<AlertStore> alerts_;
  // Both are null unless it records.
  std::unique_ptr<EventRing> recent_;
  std::unique_ptr<AlertWriter> writer_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_JOURNAL_EVENT_JOURNAL_H_
