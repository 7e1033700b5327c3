#ifndef SPARSECORE_SERVER_ALERTS_FINDING_GROUPS_H_
#define SPARSECORE_SERVER_ALERTS_FINDING_GROUPS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "proto/findings.pb.h"
#include "server/alerts/alert.h"
#include "server/alerts/scored_event.h"
#include "server/store/database.h"

namespace sparsecore {

// Turns alerts into findings. A group's first alert is a finding at once. Later ones are gathered
// for a second, then for four times as long each time, up to the window. A group that is quiet for
// a whole window starts afresh.
//
// A novel group is a burst, and may well be harmless, so it says less: once its first window is
// over, it gathers for kBurstWindows at a time, unless its risk or its count rises. It starts
// afresh after it has been quiet for as long. Not thread-safe.
class FindingGroups {
 public:
  static constexpr size_t kMaxEventIds = 128;
  static constexpr int kBurstWindows = 72;  // Of the usual window, that is kBurstSeconds.
  static constexpr size_t kMaxCauses = 8;   // Of a source and a kind; more share the last group.
  // For each Alert::standing. Past it, new sources of that standing share the source "*". So a
  // flood of made-up sources crowds out only those that have sent as little as they have.
  static constexpr size_t kMaxGroups = 4096;
  static constexpr uint8_t kStandings = 8;

  explicit FindingGroups(absl::Duration window) : window_(window) {}

  // Returns whether it now stands for its finding.
  bool Add(const Alert& alert, absl::Time now);

  // Without ids and sequences. `flush` makes all that is gathered due.
  std::vector<v1::Finding> TakeDue(absl::Time now, bool flush);

  size_t size() const { return std::reduce(sizes_.begin(), sizes_.end()); }

  // What is being gathered is kept in the store, so that a crash loses none of it. Save() adds to
  // `batch` what has changed; commit it together with what TakeDue() gave, and then call Saved().
  void Save(rocksdb::WriteBatch& batch) const;
  void Saved();
  // Makes due what an earlier process had gathered.
  absl::Status Recover(const Database& database);

 private:
  struct Group {
    bool Add(const Alert& alert);
    v1::Finding ToFinding() const;

    uint64_t number = 0;  // In its key.
    bool stored = false;
    bool changed = false;  // Since it was stored.
    uint8_t standing = 0;
    uint64_t cause = 0;
    bool is_burst = false;    // It is novel, and has only one cause.
    float told_risk = 0;      // The highest of its findings.
    uint64_t told_count = 0;  // The sum of theirs.
    absl::Time first_alert;
    absl::Duration pause;  // After its last finding.
    absl::Time due = absl::InfinitePast();
    absl::Time last_alert;
    v1::Finding gathered;
    std::vector<EventId> sample;
    uint64_t stride = 1;  // Of the sample.
  };
  using Key = std::pair<std::string, std::string>;  // The source and the kind.

  Group& GroupOf(const Alert& alert, absl::Time now);
  bool IsOver(const Group& group, absl::Time now) const;
  void Emit(Group& group, absl::Time now);

  const absl::Duration window_;
  std::map<Key, std::list<Group>> groups_;
  std::array<size_t, kStandings> sizes_{};
  uint64_t last_number_ = 0;
  std::vector<std::string> stale_keys_;  // Of what has become a finding.
  std::vector<v1::Finding> due_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_FINDING_GROUPS_H_
