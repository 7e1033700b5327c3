#ifndef SPARSECORE_SERVER_LEARNING_ROUND_H_
#define SPARSECORE_SERVER_LEARNING_ROUND_H_

#include <functional>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "proto/learning.pb.h"
#include "server/base/time.h"
#include "server/learning/recent_traffic.h"
#include "server/models/model_registry.h"
#include "server/store/id_set.h"
#include "trainer/incremental/learn.h"

namespace sparsecore {

// What the parts that learn work on. Both must outlive them.
struct LearningContext {
  Database& database;
  ModelRegistry& registry;
  Clock clock = absl::Now;
};

using Learner = std::function<decltype(Learn)>;

struct RoundOptions {
  int threads = 0;                         // 0 uses every core.
  bool give_way = false;                   // Train at a low priority.
  v1::GateLimits gate;                     // For the limits that a job leaves unset.
  const RecentTraffic* traffic = nullptr;  // Null if there is no server.
  Learner learn = Learn;                   // Tests replace these two.
  Learner retrain = Retrain;
};

// What a job works from. It is fixed when the job begins to run.
struct Round {
  VersionHold parent;  // 0 for the survey of a store with no model.
  IdSet taught;        // As in JobResult, as is the next.
  IdSet used;
};

// InvalidArgument, naming the limit, if one is out of its range.
absl::Status CheckGateLimits(const v1::GateLimits& limits);

// Takes the part of `feedback` that the live version has not learnt, or by default all that is
// pending. FailedPrecondition if that leaves an incremental job with nothing.
absl::StatusOr<Round> PlanRound(const LearningContext& context, const v1::JobOptions& job,
                                const std::optional<IdSet>& feedback);

// Reads the parent, its memory and the feedback, trains a candidate and puts it to the gate. It
// writes nothing. `progress` is called on another thread.
absl::StatusOr<JobResult> TrainRound(const LearningContext& context, const Round& round,
                                     const v1::JobOptions& job, const RoundOptions& options,
                                     const ProgressCallback& progress);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_LEARNING_ROUND_H_
