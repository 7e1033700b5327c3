#include "server/metrics/learning_metrics.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "engine/base/status.h"
#include "server/models/model_registry.h"
#include "server/store/feedback_store.h"
#include "server/training/job_runner.h"

namespace sparsecore {
namespace {

void AddJobMetrics(const JobTotals& jobs, MetricPage& page) {
  page.Family("jobs_total", "Training jobs that have ended.");
  for (int state = v1::Job::PROMOTED; state <= v1::Job::State_MAX; ++state) {
    page.Value(jobs.ended[state], {{"outcome", absl::AsciiStrToLower(v1::Job::State_Name(state))}});
  }
  page.Family("verdicts_total", "Candidates that the gate has judged.");
  for (int cause = 0; cause <= v1::Verdict::Cause_MAX; ++cause) {
    page.Value(jobs.verdicts[cause],
               {{"cause", absl::AsciiStrToLower(v1::Verdict::Cause_Name(cause))}});
  }
  page.Family("job_seconds_total", "Time taken by the jobs that have ended.").Value(jobs.seconds);
  page.Family("jobs_unfinished", "Jobs that are running or queued.").Value(jobs.unfinished);
  page.Family("job_progress_ratio", "How far the running job has got.").Value(jobs.progress);
}

absl::Status AddStoreMetrics(ModelRegistry& registry, MetricPage& page) {
  SC_ASSIGN_OR_RETURN(const FeedbackStates feedback, FeedbackStore(registry.database()).States());
  page.Family("feedback_events", "Labelled events in the store.")
      .Value(feedback.pending.size(), {{"state", "pending"}})
      .Value(feedback.learnt.size(), {{"state", "learnt"}})
      .Value(feedback.set_aside.size(), {{"state", "set_aside"}});
  page.Family("feedback_withdrawn_total", "Labelled events withdrawn from the store.")
      .Value(feedback.withdrawn);

  SC_ASSIGN_OR_RETURN(const Head head, ReadHead(registry.database()));
  SC_ASSIGN_OR_RETURN(const auto versions, registry.store().ListVersions());
  page.Family("model_versions", "Versions in the store.").Value(versions.size());
  page.Family("model_awaiting_version", "The candidate that waits for approval, or 0.")
      .Value(head.awaiting);
  SC_ASSIGN_OR_RETURN(const auto live, registry.store().GetVersion(head.live.version()));
  page.Family("memory_events", "Events in the live version's memory.")
      .Value(live.replay_events(), {{"set", "replay"}})
      .Value(live.guard_events(), {{"set", "guard"}});
  return absl::OkStatus();
}

}  // namespace

void AddLearningMetrics(ModelRegistry& registry, const JobRunner& jobs, MetricPage& page) {
  AddJobMetrics(jobs.totals(), page);
  page.Family("model_swaps_total", "Changes of the live model.").Value(registry.swaps());
  page.Family("model_load_failures_total", "Models that could not be loaded.")
      .Value(registry.load_failures());
  // What can't be read is left out, which Prometheus shows as absent.
  AddStoreMetrics(registry, page).IgnoreError();
}

}  // namespace sparsecore
