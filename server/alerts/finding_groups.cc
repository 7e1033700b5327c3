#include "server/alerts/finding_groups.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "engine/detect/reasons.h"
#include "rocksdb/write_batch.h"
#include "server/store/records.h"

namespace sparsecore {

bool FindingGroups::Group::Add(const Alert& alert) {
  const uint64_t earlier = gathered.count();
  gathered.set_count(earlier + 1);
  changed = true;
  if (earlier == 0) *gathered.mutable_start() = ToTimestamp(alert.id.time());
  *gathered.mutable_end() = ToTimestamp(alert.id.time());

  if (earlier % stride == 0 && sample.size() == kMaxEventIds) {
    for (size_t kept = 0; kept < kMaxEventIds / 2; ++kept) sample[kept] = sample[2 * kept];
    sample.resize(kMaxEventIds / 2);
    stride *= 2;
  }
  if (earlier % stride == 0 && alert.has_event) sample.push_back(alert.id);

  const bool stands_for_it = earlier == 0 || alert.risk() > gathered.risk();
  if (stands_for_it) alert.Describe(gathered);
  return stands_for_it;
}

v1::Finding FindingGroups::Group::ToFinding() const {
  v1::Finding finding = gathered;
  for (const EventId& id : sample) finding.add_event_ids(id.ToString());
  return finding;
}

bool FindingGroups::Add(const Alert& alert, absl::Time now) {
  constexpr float kNotableRise = 0.1F;
  constexpr uint64_t kNotableGrowth = 4;
  Group& group = GroupOf(alert, now);
  group.last_alert = now;
  const bool stands_for_it = group.Add(alert);
  const bool is_worse = alert.risk() > group.told_risk + kNotableRise ||
                        group.gathered.count() >= kNotableGrowth * group.told_count;
  if (now >= group.due || (group.is_burst && group.pause > window_ && is_worse)) Emit(group, now);
  return stands_for_it;
}

FindingGroups::Group& FindingGroups::GroupOf(const Alert& alert, absl::Time now) {
  const bool crowded = sizes_[alert.standing] >= kMaxGroups;
  Key key = {alert.source, alert.result.attack()};
  if (crowded && !groups_.contains(key)) key.first = "*";
  std::list<Group>& causes = groups_[key];
  const auto same = std::ranges::find(causes, alert.cause, &Group::cause);
  if (same != causes.end()) return *same;
  if (causes.size() == kMaxCauses || (crowded && !causes.empty())) {
    // What is new must not wait behind another cause's burst.
    Group& shared = causes.back();
    shared.is_burst = false;
    shared.pause = std::min(shared.pause, window_);
    shared.due = std::min(shared.due, now + shared.pause);
    return shared;
  }

  ++sizes_[alert.standing];
  Group& group = causes.emplace_back();
  group.number = ++last_number_;
  group.standing = alert.standing;
  group.cause = alert.cause;
  group.is_burst = alert.result.attack() == kNovelAttack && key.first != "*";
  group.first_alert = now;
  group.gathered.set_source(key.first);
  group.gathered.set_kind(key.second);
  return group;
}

void FindingGroups::Emit(Group& group, absl::Time now) {
  const v1::Finding& finding = due_.emplace_back(group.ToFinding());
  group.gathered = {};
  group.gathered.set_source(finding.source());
  group.gathered.set_kind(finding.kind());
  group.gathered.set_repeat(true);
  group.told_count += finding.count();
  group.told_risk = std::max(group.told_risk, finding.risk());
  group.sample.clear();
  group.stride = 1;
  group.changed = false;
  if (std::exchange(group.stored, false)) {
    stale_keys_.push_back(NumberedKey(kGatheredPrefix, group.number));
  }
  if (group.is_burst && group.pause > absl::ZeroDuration()) {
    group.pause = now - group.first_alert < window_ ? window_ : kBurstWindows * window_;
  } else {
    group.pause = std::min(std::max(4 * group.pause, absl::Seconds(1)), window_);
  }
  group.due = now + group.pause;
}

bool FindingGroups::IsOver(const Group& group, absl::Time now) const {
  const bool has_room = sizes_[group.standing] < kMaxGroups / 2;
  return group.gathered.count() == 0 &&
         now - group.last_alert >= (group.is_burst && has_room ? kBurstWindows : 1) * window_;
}

std::vector<v1::Finding> FindingGroups::TakeDue(absl::Time now, bool flush) {
  for (auto entry = groups_.begin(); entry != groups_.end();) {
    std::list<Group>& causes = entry->second;
    for (Group& group : causes) {
      // A clock that is set back must not hold a finding up.
      group.due = std::min(group.due, now + group.pause);
      group.last_alert = std::min(group.last_alert, now);
      if (group.gathered.count() > 0 && (flush || now >= group.due)) Emit(group, now);
    }
    causes.remove_if([&](const Group& group) {
      const bool quiet = IsOver(group, now);
      if (quiet) --sizes_[group.standing];
      return quiet;
    });
    entry = causes.empty() ? groups_.erase(entry) : std::next(entry);
  }
  return std::exchange(due_, {});
}

void FindingGroups::Save(rocksdb::WriteBatch& batch) const {
  for (const std::string& key : stale_keys_) batch.Delete(key);
  for (const auto& [key, causes] : groups_) {
    for (const Group& group : causes) {
      if (!group.changed) continue;
      batch.Put(NumberedKey(kGatheredPrefix, group.number), group.ToFinding().SerializeAsString());
    }
  }
}

void FindingGroups::Saved() {
  stale_keys_.clear();
  for (auto& [key, causes] : groups_) {
    for (Group& group : causes) {
      if (std::exchange(group.changed, false)) group.stored = true;
    }
  }
}

absl::Status FindingGroups::Recover(const Database& database) {
  const auto take = [this](absl::string_view key, absl::string_view value) {
    stale_keys_.emplace_back(key);
    if (v1::Finding finding; finding.ParseFromArray(value.data(), static_cast<int>(value.size()))) {
      due_.push_back(std::move(finding));
    }
    return true;
  };
  return database.Walk(kGatheredPrefix, absl::StrCat(kGatheredPrefix, "\xff"),
                       Database::Order::kRising, take);
}

}  // namespace sparsecore
