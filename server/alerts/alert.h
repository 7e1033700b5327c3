#ifndef SPARSECORE_SERVER_ALERTS_ALERT_H_
#define SPARSECORE_SERVER_ALERTS_ALERT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "engine/detect/gauge.h"
#include "engine/features/state/notice.h"
#include "proto/findings.pb.h"
#include "server/alerts/scored_event.h"

namespace sparsecore {

// An event that alerted, with all that its worker knew of it. It goes unchanged to the store, the
// mutes and its finding, so none of them depends on the model that is live later.
struct Alert {
  // The most that `record` and `fields` each hold. A larger event is kept as its parsed fields,
  // with the longest of them cut.
  static constexpr size_t kMaxRecordBytes = size_t{256} << 10;

  // One that stands for a notice. It has no event, and is not stored.
  static Alert Of(const Notice& notice, uint32_t model_version, absl::Time now);

  // From 0 to 1. With a known attack, its score. Otherwise it rises with how rare such a thing is
  // in normal traffic: a half for one in a thousand, and two thirds for one in a million.
  float risk() const;

  // About what it takes in memory.
  size_t byte_size() const;
  // Makes it the alert that stands for `finding`.
  void Describe(v1::Finding& finding) const;

  EventId id;          // Its time is when the event was scored.
  uint64_t scope = 0;  // The history scope. 0 is live traffic. A replay makes no finding.
  std::string source;  // UTF-8. If the event names none, its sender.
  std::optional<absl::Time> event_time;
  v1::ScoreResult result;
  Record record;  // As it arrived.
  Snapshot snapshot;

  // These are not stored.
  Record fields;         // As parsed, and then the values in its text, for mutes.
  uint8_t standing = 0;  // How established its source is; see FindingGroups.
  uint64_t cause = 0;    // Of a novel alert. It keeps different bursts in different findings.
  bool has_event = true;
  std::string source_field;  // That gave the source, if one did.
  uint64_t source_hash = 0;  // As in EventOutcome.
  std::optional<Gauge> gauge;
};

// Short enough that EcsSyslog() seldom has to shorten it.
inline constexpr size_t kMaxOriginalBytes = 4096;

v1::ShownEvent Shown(const EventId& id, const Record& record, bool alert, size_t max_bytes);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_ALERT_H_
