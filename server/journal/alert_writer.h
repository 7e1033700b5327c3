#ifndef SPARSECORE_SERVER_JOURNAL_ALERT_WRITER_H_
#define SPARSECORE_SERVER_JOURNAL_ALERT_WRITER_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/journal/alert_store.h"
#include "server/journal/event_journal.h"
#include "server/journal/scored_batch.h"
#include "server/text/outage_log.h"

namespace sparsecore {

// The thread that takes alerts to the disk, and deletes the old ones. While writes fail it holds on
// to what it has and keeps trying; what no longer fits meanwhile is dropped. Thread-safe.
class AlertWriter {
 public:
  AlertWriter(AlertStore& store, const JournalOptions& options, std::function<absl::Time()> clock);

  // Tries once more to write what is waiting.
  ~AlertWriter();

  // Queues the events of `batch` that are alerts.
  void Add(const ScoredBatch& batch);

  // Waits until the alerts added so far are on disk, or a write has failed.
  void Flush();

  // All but `recent_events`.
  JournalStats stats() const;

 private:
  void Run();
  void Write();

  AlertStore& store_;
  const JournalOptions options_;
  const std::function<absl::Time()> clock_;
  ScoredBatch writing_;  // The thread's own, as is the next.
  OutageLog outage_{"storing alerts"};

  mutable std::mutex mutex_;  // Guards what follows.
  std::condition_variable work_;
  std::condition_variable progress_;
  ScoredBatch waiting_;
  uint64_t accepted_ = 0;
  JournalStats stats_;
  bool failing_ = false;
  bool stopping_ = false;

  std::thread thread_{[this] { Run(); }};
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_JOURNAL_ALERT_WRITER_H_
