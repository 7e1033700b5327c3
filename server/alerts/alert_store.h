#ifndef SPARSECORE_SERVER_ALERTS_ALERT_STORE_H_
#define SPARSECORE_SERVER_ALERTS_ALERT_STORE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/alerts/alert.h"
#include "server/alerts/scored_event.h"
#include "server/store/database.h"

namespace sparsecore {

struct AlertQuery {
  size_t limit = 0;
  std::optional<EventId> before;
  absl::Time since = absl::InfinitePast();
  absl::Time until = absl::InfiniteFuture();
  // Each is empty for any.
  std::string source;
  std::string kind;
  std::function<bool(const EventId&)> accepts;
};

struct AlertPage {
  std::vector<Alert> alerts;    // Latest first.
  std::optional<EventId> next;  // The `before` of the next page, if there may be one.
};

// Some of the events around an alert.
struct ContextPart {
  EventId alert;
  uint8_t number = 0;  // Among that alert's parts.
  v1::FindingEvents events;
};

// The alerts on disk, in the order of their time. docs/architecture.md lists the keys. Any thread
// may read; only one may call Append() and Trim().
class AlertStore {
 public:
  // Replays have keys and a size of their own, so that they never push a live alert out.
  enum Traffic : uint8_t { kLive, kReplayed };

  explicit AlertStore(Database& database, Traffic traffic = kLive)
      : database_(database), name_(traffic == kLive ? "alert" : "replayed-alert") {}

  // All or none.
  absl::Status Append(std::span<const Alert> alerts);
  // They count towards its size, and are deleted with their alerts.
  absl::Status Append(std::span<const ContextPart> parts);

  // Deletes the oldest until none is from before `cutoff` and the rest fit in `max_bytes`.
  absl::Status Trim(absl::Time cutoff, uint64_t max_bytes);

  absl::StatusOr<std::optional<Alert>> Find(const EventId& id) const;

  // The parts of its context, as one.
  absl::StatusOr<v1::FindingEvents> FindContext(const EventId& id) const;
  // Of both kinds of traffic. A page is short if its alerts are large, or few match.
  static absl::StatusOr<AlertPage> List(Database& database, const AlertQuery& query);
  // Of all their keys and values.
  absl::StatusOr<uint64_t> Bytes() const;

 private:
  std::string Key(const EventId& id) const;
  absl::Status Put(std::span<const std::pair<std::string, std::string>> entries);

  Database& database_;
  const std::string name_;  // Its keys start with it.
  // No alert has a lower key. It saves Trim() a walk over all that it has ever deleted.
  std::string lowest_key_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_ALERT_STORE_H_
