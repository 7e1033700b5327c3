#ifndef SPARSECORE_SERVER_TRIAGE_FINDING_INDEX_H_
#define SPARSECORE_SERVER_TRIAGE_FINDING_INDEX_H_

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/base/mutex.h"
#include "proto/triage.pb.h"
#include "server/alerts/finding_log.h"
#include "server/triage/verdicts.h"

namespace sparsecore {

// Filters and sorts findings without reading them. It takes 64 bytes for each, from the first call
// on. Thread-safe.
class FindingIndex {
 public:
  explicit FindingIndex(const FindingLog& log) : log_(log) {}

  absl::StatusOr<v1::ListFindingsResponse> List(const v1::ListFindingsRequest& request,
                                                const Verdicts& verdicts);

 private:
  struct Row {
    uint64_t sequence = 0;
    uint64_t source = 0;  // Hash.
    uint32_t kind = 0;    // Hash.
    float risk = 0;
    int64_t start_millis = 0;
    int64_t end_millis = 0;
    EventId alert;
  };
  // A finding's place in an order, the highest first: its risk if that counts, and its sequence.
  using Rank = std::pair<float, uint64_t>;

  absl::Status CatchUp() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // In no order.
  absl::StatusOr<std::vector<Rank>> Matching(const v1::ListFindingsRequest& request,
                                             const Verdicts& verdicts);

  const FindingLog& log_;
  Mutex mutex_;
  std::deque<Row> rows_ ABSL_GUARDED_BY(mutex_);  // By sequence.
  uint64_t through_ ABSL_GUARDED_BY(mutex_) = 0;
};

// Of the alert that stands for it. Blank if it has no event.
EventId ChiefAlertOf(const v1::Finding& finding);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_TRIAGE_FINDING_INDEX_H_
