#ifndef SPARSECORE_SERVER_ALERTS_FINDING_LOG_H_
#define SPARSECORE_SERVER_ALERTS_FINDING_LOG_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "engine/base/mutex.h"
#include "proto/findings.pb.h"
#include "server/store/database.h"

namespace sparsecore {

// The findings in order: on disk, and the latest in memory too, so that they still get out while
// the disk is full. Each reader has its own place, and none holds up the writer. Thread-safe, but
// only one thread may call Trim().
class FindingLog {
 public:
  struct Page {
    std::vector<v1::Finding> findings;
    // Where to go on from. Any sequence up to it that is not here is no longer kept.
    uint64_t through = 0;
  };

  // The last two are for a writer. It keeps the latest `keep`, and puts the random `run` in ids.
  static absl::StatusOr<std::unique_ptr<FindingLog>> Open(Database& database, uint64_t keep = 0,
                                                          uint64_t run = 0);

  // Whether `id` is meant as a finding's rather than an event's.
  static bool IsFindingId(absl::string_view id);
  // As it is stored, and cut to the longest that one can be.
  static std::string TidyId(absl::string_view id);

  // Gives them ids and sequences, and commits them with what `batch` holds. If that fails, readers
  // get them all the same, and each later call first tries again to store them.
  absl::Status Append(std::vector<v1::Finding> findings, rocksdb::WriteBatch& batch);

  // Adds a replica's findings under their own ids, but for those that it has already. All or none,
  // since the replica keeps them until this succeeds.
  absl::Status Adopt(std::vector<v1::Finding> findings);

  // Deletes those that are not among the latest, and those up to the sequence `delivered` that
  // ended before `cutoff`.
  absl::Status Trim(absl::Time cutoff, absl::Time now, uint64_t delivered);

  // The next few, as soon as there are any or `patience` is over.
  absl::StatusOr<Page> ReadAfter(uint64_t sequence, absl::Duration patience) const;

  // NotFound says what to do instead.
  absl::StatusOr<v1::Finding> Find(absl::string_view id) const;

  // Unset if no finding with that sequence is kept.
  absl::StatusOr<std::optional<v1::Finding>> At(uint64_t sequence) const;
  // Its id, or nothing.
  absl::StatusOr<std::string> IdAt(uint64_t sequence) const;

  uint64_t last() const;
  uint64_t unstored() const;
  uint64_t trimmed() const { return trimmed_; }  // Nothing up to this sequence is on disk.

 private:
  FindingLog(Database& database, uint64_t keep, uint64_t run, uint64_t last)
      : database_(database), keep_(keep), run_(run), last_(last), stored_(last) {}

  absl::Status StoreBacklog() ABSL_EXCLUSIVE_LOCKS_REQUIRED(append_mutex_);
  // Shows readers the findings that follow last_.
  void Announce(std::vector<v1::Finding> findings, bool stored)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(append_mutex_);

  // Of the sequences from `first` up to but not including `end`.
  absl::StatusOr<Page> ReadStored(uint64_t first, uint64_t end) const;

  Database& database_;
  const uint64_t keep_;
  const uint64_t run_;
  std::atomic<uint64_t> trimmed_ = 0;
  Mutex append_mutex_;  // Held from choosing sequences until they are announced.

  mutable Mutex mutex_;
  mutable CondVar appended_;
  uint64_t last_ ABSL_GUARDED_BY(mutex_);
  uint64_t stored_ ABSL_GUARDED_BY(mutex_);                 // Later ones are only in memory.
  std::deque<v1::Finding> latest_ ABSL_GUARDED_BY(mutex_);  // With no gaps, up to last_.
  size_t latest_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_FINDING_LOG_H_
