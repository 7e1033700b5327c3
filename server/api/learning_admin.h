#ifndef SPARSECORE_SERVER_API_LEARNING_ADMIN_H_
#define SPARSECORE_SERVER_API_LEARNING_ADMIN_H_

#include <cstdint>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "proto/admin.pb.h"
#include "server/access/audit_log.h"
#include "server/alerts/event_journal.h"
#include "server/alerts/finding_log.h"
#include "server/learning/job_runner.h"
#include "server/learning/shadow_scorer.h"
#include "server/learning/submission.h"
#include "server/learning/surveyor.h"
#include "server/scoring/traffic_meter.h"
#include "server/store/feedback_store.h"
#include "server/triage/verdicts.h"

namespace sparsecore {

class EntityState;

// What the admin operations work on. All of it must outlive them.
struct AdminContext {
  LearningContext learning;
  JobRunner& jobs;
  const EventJournal& journal;
  const FindingLog& findings;
  // These are null where there is no traffic.
  ShadowScorer* shadow = nullptr;
  Surveyor* surveyor = nullptr;
  const TrafficMeter* traffic = nullptr;
  EntityState* live_entities = nullptr;
  RemoteJournal* replicas = nullptr;
  const VerdictIndex* verdicts = nullptr;  // Null on a replica.
};

// The operations on alerts, feedback, jobs, the no-label period and shadow scoring, whichever API
// asks for them. The caller has checked the rights. One that changes something says what in
// `audit`. Thread-safe.
class LearningAdmin {
 public:
  explicit LearningAdmin(AdminContext context) : context_(std::move(context)) {}

  absl::StatusOr<v1::ListAlertsResponse> ListAlerts(const v1::ListAlertsRequest& request) const;

  // `read` gives the next message, or returns false. `may_start_job` is asked if they want one.
  absl::StatusOr<v1::SubmitFeedbackResponse> SubmitFeedback(
      absl::FunctionRef<bool(v1::SubmitFeedbackRequest*)> read,
      absl::FunctionRef<absl::Status()> may_start_job, AuditEntry& audit);
  absl::StatusOr<v1::ListFeedbackResponse> ListFeedback(
      const v1::ListFeedbackRequest& request) const;
  absl::StatusOr<v1::WithdrawFeedbackResponse> WithdrawFeedback(
      const v1::WithdrawFeedbackRequest& request, AuditEntry& audit);

  absl::StatusOr<v1::Job> StartJob(const v1::JobOptions& options, AuditEntry& audit);
  // Shows `show` the job until it ends, or `show` returns false.
  absl::Status WatchJob(uint32_t id, absl::FunctionRef<bool(const v1::Job&)> show) const;
  absl::StatusOr<v1::Job> CancelJob(uint32_t id, AuditEntry& audit);
  absl::StatusOr<v1::ListJobsResponse> ListJobs(uint32_t limit) const;

  absl::StatusOr<v1::Survey> StartSurvey(const v1::StartSurveyRequest& request, AuditEntry& audit);
  absl::StatusOr<v1::Survey> GetSurvey() const;
  absl::StatusOr<v1::Survey> CancelSurvey();
  absl::StatusOr<v1::ListHeldEventsResponse> ListHeldEvents(
      const v1::ListHeldEventsRequest& request) const;
  absl::StatusOr<v1::SubmitFeedbackResponse> AcceptHeldEvents(const v1::HeldEventsChoice& choice,
                                                              AuditEntry& audit);
  absl::StatusOr<v1::Survey> DiscardHeldEvents(const v1::HeldEventsChoice& choice,
                                               AuditEntry& audit);

  absl::StatusOr<v1::ShadowReport> StartShadow(const v1::StartShadowRequest& request,
                                               AuditEntry& audit);
  absl::StatusOr<v1::ShadowReport> GetShadowReport() const;
  absl::StatusOr<v1::ShadowReport> StopShadow();

 private:
  const AdminContext context_;
  ModelRegistry& registry_ = context_.learning.registry;
  FeedbackStore feedback_{context_.learning.database};
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_API_LEARNING_ADMIN_H_
