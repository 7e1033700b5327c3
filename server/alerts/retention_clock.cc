#include "server/alerts/retention_clock.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <sstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "rocksdb/write_batch.h"
#include "server/alerts/alert_store.h"

namespace sparsecore {
namespace {

// Holds time_, hold_ and behind_for_, in seconds.
constexpr char kRetentionClockKey[] = "retention-clock";
// A step of the time of day up to this is a correction, and not a fault. The saved time may lag by
// as much.
constexpr absl::Duration kClockSlack = absl::Hours(1);

}  // namespace

absl::StatusOr<RetentionClock> RetentionClock::Open(Database& database, absl::Duration max_age,
                                                    absl::Time wall) {
  RetentionClock clock(database, max_age);
  SC_ASSIGN_OR_RETURN(const std::optional<std::string> saved, database.Get(kRetentionClockKey));
  if (saved) {
    int64_t time = 0;
    int64_t hold = 0;
    int64_t behind_for = 0;
    if (!(std::istringstream(*saved) >> time >> hold >> behind_for)) {
      return DamagedRecord(database, kRetentionClockKey);
    }
    clock.time_ = absl::FromUnixSeconds(time);
    clock.hold_ = std::min(absl::Seconds(hold), max_age);
    clock.behind_for_ = absl::Seconds(behind_for);
    clock.unsaved_ = absl::ZeroDuration();
  } else {
    // A store from before this clock has its latest alert to go by.
    const auto latest = AlertStore::List(database, {.limit = 1});
    clock.time_ = latest.ok() && !latest->alerts.empty()
                      ? std::min(wall, latest->alerts.front().id.time())
                      : wall;
  }
  clock.time_ = std::clamp(wall, clock.time_, clock.time_ + kClockSlack);
  return clock;
}

void RetentionClock::Advance(absl::Time wall, absl::Duration elapsed) {
  unsaved_ += elapsed;
  behind_for_ = wall > time_ + kClockSlack ? behind_for_ + elapsed : absl::ZeroDuration();
  if (wall < time_ - kClockSlack) {
    hold_ = max_age_;
    unsaved_ = absl::InfiniteDuration();
  } else if (hold_ > absl::ZeroDuration()) {
    hold_ -= elapsed;
  } else if (behind_for_ <= max_age_) {
    wall = std::min(wall, time_ + 2 * elapsed);
  }
  time_ = wall;
}

absl::Status RetentionClock::Save(bool even_if_recent) {
  if (unsaved_ < kClockSlack && !even_if_recent) return absl::OkStatus();
  rocksdb::WriteBatch batch;
  batch.Put(kRetentionClockKey,
            absl::StrCat(absl::ToUnixSeconds(time_), " ", absl::ToInt64Seconds(hold_), " ",
                         absl::ToInt64Seconds(behind_for_)));
  SC_RETURN_IF_ERROR(database_->Commit(batch));
  unsaved_ = absl::ZeroDuration();
  return absl::OkStatus();
}

}  // namespace sparsecore
