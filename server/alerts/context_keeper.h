#ifndef SPARSECORE_SERVER_ALERTS_CONTEXT_KEEPER_H_
#define SPARSECORE_SERVER_ALERTS_CONTEXT_KEEPER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/alerts/alert.h"
#include "server/alerts/alert_store.h"
#include "server/alerts/event_ring.h"

namespace sparsecore {

// Copies the events around the alert that stands for a finding out of memory, for the store. Those
// before it are taken at once, and those after it as they come. Not thread-safe.
class ContextKeeper {
 public:
  static constexpr size_t kMostAfter = 6;
  static constexpr absl::Duration kLongestWait = absl::Hours(1);

  explicit ContextKeeper(std::shared_ptr<const EventRing> recent) : recent_(std::move(recent)) {}

  void Begin(const Alert& alert);
  // Takes the later events that have come since the last call. Call it often, since a busy source's
  // soon leave memory. Unless it is `thorough`, it looks only after the latest alerts.
  void Follow(absl::Time now, bool thorough);
  std::vector<ContextPart> TakeParts() { return std::exchange(parts_, {}); }

 private:
  struct Open {
    EventId alert;
    uint64_t source = 0;
    std::optional<Gauge> gauge;
    uint64_t last_sequence = 0;  // Of its events so far.
    size_t after = 0;
    uint8_t parts = 0;
  };

  // Returns the new part's events.
  v1::FindingEvents& AddPart(Open& open, const ScoredBatch& events);

  const std::shared_ptr<const EventRing> recent_;
  std::deque<Open> open_;
  std::vector<ContextPart> parts_;
};

// Adds nothing if it is no longer kept.
absl::Status ReadContext(const AlertStore& store, const v1::Finding& finding,
                         google::protobuf::RepeatedPtrField<v1::ShownEvent>& context);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ALERTS_CONTEXT_KEEPER_H_
