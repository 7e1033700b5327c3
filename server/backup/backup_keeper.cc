#include "server/backup/backup_keeper.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "server/access/audit_log.h"
#include "server/backup/backup_directory.h"
#include "server/base/metric_page.h"
#include "server/base/text.h"
#include "server/base/time.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

constexpr absl::Duration kRetryAfter = absl::Minutes(10);

// On a thread of its own, since a priority can't be raised again. It is not the lowest, because a
// backup must end on a busy server too.
template <typename Work>
auto RunBelowScoring(Work work) {
  constexpr int kNiceness = 10;
  return std::async(std::launch::async,
                    [&work] {
                      setpriority(PRIO_PROCESS, gettid(), kNiceness);
                      return work();
                    })
      .get();
}

}  // namespace

BackupKeeper::BackupKeeper(BackupOptions options, const Database& database, AuditLog& audit,
                           Clock clock)
    : options_(std::move(options)), database_(database), audit_(audit), clock_(std::move(clock)) {
  if (options_.directory.empty()) return;
  scheduler_.Start([this, first = true](const std::stop_token&) mutable {
    // Here, so that a slow or absent disk does not delay the server's start.
    if (std::exchange(first, false)) CountFailure(TakeStock());
    return TakeIfDue();
  });
}

absl::StatusOr<BackupPlace> BackupKeeper::Place() const {
  if (options_.directory.empty()) {
    return absl::FailedPreconditionError(
        "this server has no directory for backups; start it with --backup-dir DIR");
  }
  return BackupPlace{.path = options_.directory, .env = options_.env, .stop = stop_.get_token()};
}

absl::StatusOr<v1::Backup> BackupKeeper::Take(std::string& audit_detail) {
  SC_ASSIGN_OR_RETURN(const BackupPlace place, Place());
  const absl::Time now = clock_();
  {
    const MutexLock lock(mutex_);
    last_attempt_ = options_.steady_clock();
  }
  absl::StatusOr<v1::Backup> backup =
      RunBelowScoring([&] { return BackupDirectory::Add(place, database_, options_.keep, now); });
  audit_detail = absl::StrCat(backup.ok() ? absl::StrCat("backup ", backup->id()) : "a backup",
                              " in ", options_.directory);
  if (backup.ok()) {
    const MutexLock lock(mutex_);
    failed_checks_.erase(backup->id());  // A new directory uses the numbers again.
  }
  CountFailure(backup.ok() ? TakeStock() : backup.status());
  return backup;
}

absl::StatusOr<v1::BackupList> BackupKeeper::List() {
  SC_ASSIGN_OR_RETURN(const BackupPlace place, Place());
  const auto directory = BackupDirectory::Open(place);
  if (!absl::IsNotFound(directory.status())) SC_RETURN_IF_ERROR(directory.status());
  v1::BackupList list = directory.ok() ? (*directory)->List() : v1::BackupList();
  if (!directory.ok() || (*directory)->CheckOwner(database_).ok()) Count(list);
  return list;
}

absl::StatusOr<v1::BackupList> BackupKeeper::Verify(uint32_t id) {
  SC_ASSIGN_OR_RETURN(const BackupPlace place, Place());
  SC_ASSIGN_OR_RETURN(const auto directory, BackupDirectory::Open(place));
  SC_ASSIGN_OR_RETURN(v1::BackupList checked,
                      RunBelowScoring([&] { return directory->Verify(id); }));
  for (const v1::Backup& backup : checked.backups()) {
    const MutexLock lock(mutex_);
    failed_checks_.erase(backup.id());
    if (!backup.damage().empty()) failed_checks_.insert(backup.id());
  }
  if (directory->CheckOwner(database_).ok()) Count(directory->List());
  return checked;
}

absl::Status BackupKeeper::TakeStock() {
  SC_ASSIGN_OR_RETURN(const BackupPlace place, Place());
  SC_RETURN_IF_ERROR(place.CheckOutside(database_));
  const auto directory = BackupDirectory::Open(place);
  if (absl::IsNotFound(directory.status())) return absl::OkStatus();
  SC_RETURN_IF_ERROR(directory.status());
  SC_RETURN_IF_ERROR((*directory)->CheckOwner(database_));
  Count((*directory)->List());
  return absl::OkStatus();
}

void BackupKeeper::Count(const v1::BackupList& all) {
  const MutexLock lock(mutex_);
  const v1::Backup before = std::exchange(latest_, {});
  kept_ = 0;
  for (const v1::Backup& backup : all.backups()) {
    if (!backup.damage().empty() || failed_checks_.contains(backup.id())) continue;
    latest_ = backup;
    ++kept_;
  }
  if (latest_.id() == before.id() && latest_.created() == before.created()) return;
  // Only the time of day tells the age of a backup that an earlier process took. Either way round,
  // so that a clock that was set back does not put backups off.
  const absl::Duration age = absl::AbsDuration(clock_() - FromTimestamp(latest_.created()));
  latest_taken_ = kept_ == 0 ? absl::InfinitePast() : options_.steady_clock() - age;
}

void BackupKeeper::CountFailure(const absl::Status& status) {
  if (status.ok() || stop_.stop_requested()) return;
  spdlog::error("can't back up the store: {}", Printable(status.message()));
  const MutexLock lock(mutex_);
  ++failures_;
}

bool BackupKeeper::IsDue() const {
  if (database_.is_new()) return false;
  const MutexLock lock(mutex_);
  const absl::Time now = options_.steady_clock();
  return now - latest_taken_ >= options_.every &&
         now - last_attempt_ >= std::min(options_.every, kRetryAfter);
}

absl::Duration BackupKeeper::TakeIfDue() {
  if (options_.every == absl::ZeroDuration() || stop_.stop_requested()) {
    return absl::InfiniteDuration();
  }
  if (IsDue()) {
    AuditEntry entry = {.action = "CreateBackup"};
    const absl::Status outcome = Take(entry.detail).status();
    audit_.Record(entry, outcome);
  }
  return std::clamp(options_.every / 10, absl::Milliseconds(1), absl::Seconds(1));
}

void BackupKeeper::AddMetrics(MetricPage& page) const {
  if (options_.directory.empty()) return;
  const MutexLock lock(mutex_);
  page.Family("backup_last_success_timestamp_seconds",
              "When the latest good backup was taken, or 0 if there is none.")
      .Value(latest_.created().seconds());
  page.Family("backup_interval_seconds", "How often backups are due, or 0 if only on request.")
      .Value(absl::ToDoubleSeconds(options_.every));
  page.Family("backup_failures_total", "Failed attempts to back up.").Value(failures_);
  page.Family("backup_bytes", "Size of the latest good backup.").Value(latest_.bytes());
  page.Family("backups", "Backups that are kept.").Value(kept_);
}

}  // namespace sparsecore
