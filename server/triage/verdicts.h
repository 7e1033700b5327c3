#ifndef SPARSECORE_SERVER_TRIAGE_VERDICTS_H_
#define SPARSECORE_SERVER_TRIAGE_VERDICTS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "engine/base/mutex.h"
#include "proto/learning.pb.h"
#include "server/alerts/scored_event.h"
#include "server/store/database.h"

namespace sparsecore {

// The verdicts on scored events at one moment. They follow from the feedback that names events by
// their ids, so nothing else is stored. It is immutable.
class Verdicts {
 public:
  v1::AnalystVerdict::State StateOf(const EventId& id) const;
  absl::StatusOr<v1::AnalystVerdict> Of(const EventId& id) const;
  // Adds the ids of all the feedback that names it.
  void AddFeedbackIds(const EventId& id, std::vector<uint64_t>& ids) const;

 private:
  friend class VerdictIndex;

  struct Label {
    uint64_t feedback = 0;
    bool is_attack = false;
  };

  explicit Verdicts(Database& database) : database_(&database) {}

  Database* database_;
  uint64_t last_feedback_ = 0;
  size_t stored_feedback_ = 0;
  absl::flat_hash_map<EventId, std::vector<Label>> labels_;  // Oldest first, and never none.
};

// Keeps Verdicts in step with a store, reading only the feedback that is new. Thread-safe.
class VerdictIndex {
 public:
  explicit VerdictIndex(Database& database) : latest_(new Verdicts(database)) {}

  absl::StatusOr<std::shared_ptr<const Verdicts>> Now() const;

 private:
  mutable Mutex mutex_;
  mutable std::shared_ptr<const Verdicts> latest_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_TRIAGE_VERDICTS_H_
