#include "server/api/learning_admin.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "engine/features/state/entity_state.h"
#include "server/base/text.h"
#include "server/base/wire_event.h"
#include "server/learning/feedback_page.h"
#include "server/models/version_info.h"

namespace sparsecore {
namespace {

// Nobody is known where the command line opens the store itself.
std::string AuthorIn(const AuditEntry& audit) {
  return audit.who == AuditEntry::kServer ? "" : ValidUtf8(audit.who);
}

absl::Status CheckJobOptions(const v1::JobOptions& options) {
  if (!options.from_survey() && !options.new_kinds()) return CheckGateLimits(options.gate());
  return absl::InvalidArgumentError(
      "only the server sets `from_survey` and `new_kinds`; call StartSurvey");
}

// Such as "feedback 3, 7-12".
std::string AuditText(const IdSet& feedback) {
  constexpr int kMaxRuns = 50;
  const stored::IdRuns runs = feedback.ToRuns();
  std::string text = "feedback";
  for (int run = 0; run < std::min(runs.firsts_size(), kMaxRuns); ++run) {
    absl::StrAppend(&text, run == 0 ? " " : ", ", runs.firsts(run));
    if (runs.counts(run) > 1) absl::StrAppend(&text, "-", runs.firsts(run) + runs.counts(run) - 1);
  }
  return runs.firsts_size() > kMaxRuns ? text + " and more" : text;
}

std::string AuditText(const v1::Job& job) {
  const std::string limits = job.options().gate().ShortDebugString();
  return absl::StrCat(job.options().full() ? "full job " : "job ", job.id(),
                      limits.empty() ? "" : " with ", limits);
}

// Returns what the last message asks to be learnt, if anything.
absl::StatusOr<std::optional<v1::JobOptions>> ReadSubmission(
    absl::FunctionRef<bool(v1::SubmitFeedbackRequest*)> read, Submission& submission) {
  for (v1::SubmitFeedbackRequest request; read(&request);) {
    for (const v1::LabelledEvent& event : request.events()) {
      SC_RETURN_IF_ERROR(submission.Add(event));
    }
    if (request.more()) continue;
    if (v1::SubmitFeedbackRequest extra; read(&extra)) {
      return absl::InvalidArgumentError(
          "no feedback was stored: set `more` on every message of the stream but the last");
    }
    if (!request.has_learn()) return std::nullopt;
    SC_RETURN_IF_ERROR(CheckJobOptions(request.learn()));
    return request.learn();
  }
  return absl::InvalidArgumentError(
      "no feedback was stored: the stream ended before a message without `more`");
}

absl::StatusOr<AlertQuery> ToQuery(const v1::ListAlertsRequest& request, const Verdicts* verdicts) {
  const v1::AlertFilter& filter = request.filter();
  AlertQuery query = {
      .limit = AlertPageSize(request.limit()), .source = filter.source(), .kind = filter.kind()};
  if (!request.before().empty()) {
    SC_ASSIGN_OR_RETURN(query.before, EventId::Parse(request.before()));
  }
  if (filter.has_since()) query.since = FromTimestamp(filter.since());
  if (filter.has_until()) query.until = FromTimestamp(filter.until());
  if (filter.verdict() == v1::AnalystVerdict::STATE_UNSPECIFIED) return query;
  if (verdicts == nullptr) {
    return absl::FailedPreconditionError("a replica has no verdicts; list its primary's findings");
  }
  query.accepts = [verdicts, wanted = filter.verdict()](const EventId& id) {
    return verdicts->StateOf(id) == wanted;
  };
  return query;
}

absl::Status SurveyNeedsAServer() {
  return absl::FailedPreconditionError(
      "learning what is normal needs live traffic; use --server, or `sparsecore train` on a file");
}

absl::Status ShadowNeedsAServer() {
  return absl::FailedPreconditionError("shadow scoring needs a server's traffic; use --server");
}

}  // namespace

absl::StatusOr<v1::ListAlertsResponse> LearningAdmin::ListAlerts(
    const v1::ListAlertsRequest& request) const {
  std::shared_ptr<const Verdicts> verdicts;
  if (context_.verdicts != nullptr) {
    SC_ASSIGN_OR_RETURN(verdicts, context_.verdicts->Now());
  }
  AlertPage page;
  if (request.id().empty()) {
    SC_ASSIGN_OR_RETURN(const AlertQuery query, ToQuery(request, verdicts.get()));
    SC_ASSIGN_OR_RETURN(page, context_.journal.ListAlerts(query));
  } else {
    SC_ASSIGN_OR_RETURN(page.alerts.emplace_back(), context_.journal.FindAlert(request.id()));
  }

  v1::ListAlertsResponse response;
  if (page.next) response.set_next(page.next->ToString());
  for (const Alert& alert : page.alerts) {
    v1::ListAlertsResponse::Alert& listed = *response.add_alerts();
    listed.set_id(alert.id.ToString());
    *listed.mutable_time() = ToTimestamp(alert.id.time());
    listed.set_score(alert.result.score());
    listed.set_model_version(alert.result.model_version());
    *listed.mutable_result() = alert.result;
    *listed.mutable_fields() = ToListedFields(alert.record);
    listed.set_source(alert.source);
    listed.set_replay(alert.scope != 0);
    if (alert.event_time) *listed.mutable_event_time() = ToTimestamp(*alert.event_time);
    if (verdicts == nullptr) continue;
    SC_ASSIGN_OR_RETURN(*listed.mutable_verdict(), verdicts->Of(alert.id));
  }
  return response;
}

absl::StatusOr<v1::SubmitFeedbackResponse> LearningAdmin::SubmitFeedback(
    absl::FunctionRef<bool(v1::SubmitFeedbackRequest*)> read,
    absl::FunctionRef<absl::Status()> may_start_job, AuditEntry& audit) {
  SC_ASSIGN_OR_RETURN(const v1::Activation live, registry_.store().Live());
  SC_ASSIGN_OR_RETURN(const v1::ModelVersion info, registry_.store().GetVersion(live.version()));
  Submission submission(FromProto(info.input()), context_.journal, feedback_, &context_.findings,
                        context_.replicas);
  SC_ASSIGN_OR_RETURN(const auto learn, ReadSubmission(read, submission));
  // A job changes the live model, and brings its own limits for the gate.
  if (learn) SC_RETURN_IF_ERROR(may_start_job());
  v1::SubmitFeedbackResponse response;
  response.set_unlabelled(submission.unlabelled());
  const std::vector<Signals> missed = submission.TakeMissedAttacks();
  SC_ASSIGN_OR_RETURN(const auto feedback, std::move(submission).Finish());
  SC_ASSIGN_OR_RETURN(const auto added,
                      feedback_.Add(feedback, context_.learning.clock(), AuthorIn(audit)));
  if (context_.live_entities != nullptr) {
    for (const Signals& signals : missed) context_.live_entities->Retract(signals, /*scope=*/0);
  }
  response.mutable_ids()->Add(added.ids.begin(), added.ids.end());
  response.set_added(added.new_events);
  audit.detail = AuditText(IdSet(added.ids));
  if (!learn) {
    context_.jobs.NoteNewFeedback();
  } else if (learn->full() || !added.all_learnt) {
    SC_ASSIGN_OR_RETURN(*response.mutable_job(), context_.jobs.Enqueue(*learn, IdSet(added.ids)));
    absl::StrAppend(&audit.detail, ", for ", AuditText(response.job()));
  }
  return response;
}

absl::StatusOr<v1::ListFeedbackResponse> LearningAdmin::ListFeedback(
    const v1::ListFeedbackRequest& request) const {
  return ReadFeedbackPage(feedback_, request);
}

absl::StatusOr<v1::WithdrawFeedbackResponse> LearningAdmin::WithdrawFeedback(
    const v1::WithdrawFeedbackRequest& request, AuditEntry& audit) {
  const IdSet ids({request.ids().begin(), request.ids().end()});
  audit.detail = AuditText(ids);
  SC_ASSIGN_OR_RETURN(const auto withdrawn, feedback_.Withdraw(ids));
  context_.jobs.NoteWithdrawn(ids);
  v1::WithdrawFeedbackResponse response;
  response.set_withdrawn(withdrawn.events);
  response.mutable_versions()->Add(withdrawn.versions.begin(), withdrawn.versions.end());
  response.set_live_version(withdrawn.live_version);
  return response;
}

absl::StatusOr<v1::Job> LearningAdmin::StartJob(const v1::JobOptions& options, AuditEntry& audit) {
  SC_RETURN_IF_ERROR(CheckJobOptions(options));
  SC_ASSIGN_OR_RETURN(v1::Job job, context_.jobs.Enqueue(options));
  audit.detail = AuditText(job);
  return job;
}

absl::Status LearningAdmin::WatchJob(uint32_t id,
                                     absl::FunctionRef<bool(const v1::Job&)> show) const {
  SC_ASSIGN_OR_RETURN(v1::Job job, context_.jobs.Await(id, absl::ZeroDuration()));
  if (!HasEnded(job) && context_.learning.database.is_read_only()) {
    return absl::FailedPreconditionError(
        absl::StrCat("job ", job.id(), " is in another process; watch it with --server"));
  }
  while (show(job) && !HasEnded(job)) {
    SC_ASSIGN_OR_RETURN(job, context_.jobs.Await(job.id(), absl::Milliseconds(100)));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Job> LearningAdmin::CancelJob(uint32_t id, AuditEntry& audit) {
  SC_ASSIGN_OR_RETURN(v1::Job job, context_.jobs.Cancel(id));
  audit.detail = absl::StrCat("job ", job.id());
  return job;
}

absl::StatusOr<v1::ListJobsResponse> LearningAdmin::ListJobs(uint32_t limit) const {
  constexpr uint32_t kDefaultJobs = 100;
  const std::vector<v1::Job> jobs = context_.jobs.List(limit == 0 ? kDefaultJobs : limit);
  v1::ListJobsResponse response;
  response.mutable_jobs()->Add(jobs.begin(), jobs.end());
  return response;
}

absl::StatusOr<v1::Survey> LearningAdmin::StartSurvey(const v1::StartSurveyRequest& request,
                                                      AuditEntry& audit) {
  constexpr double kYear = 365.0 * 24 * 3600;
  if (context_.surveyor == nullptr) return SurveyNeedsAServer();
  if (!(request.seconds() >= 0 && request.seconds() <= kYear)) {
    return absl::InvalidArgumentError("the period must be from 0 seconds to a year");
  }
  SC_ASSIGN_OR_RETURN(v1::Survey survey,
                      context_.surveyor->Start(absl::Seconds(request.seconds())));
  audit.detail = absl::StrCat("for ", survey.seconds_wanted(), " seconds");
  return survey;
}

absl::StatusOr<v1::Survey> LearningAdmin::GetSurvey() const {
  if (context_.surveyor == nullptr) return SurveyNeedsAServer();
  return context_.surveyor->Describe();
}

absl::StatusOr<v1::Survey> LearningAdmin::CancelSurvey() {
  if (context_.surveyor == nullptr) return SurveyNeedsAServer();
  return context_.surveyor->Cancel();
}

absl::StatusOr<v1::ListHeldEventsResponse> LearningAdmin::ListHeldEvents(
    const v1::ListHeldEventsRequest& request) const {
  if (context_.surveyor == nullptr) return SurveyNeedsAServer();
  return context_.surveyor->held().List(request.group());
}

absl::StatusOr<v1::SubmitFeedbackResponse> LearningAdmin::AcceptHeldEvents(
    const v1::HeldEventsChoice& choice, AuditEntry& audit) {
  if (context_.surveyor == nullptr) return SurveyNeedsAServer();
  HeldEvents& held = context_.surveyor->held();
  SC_ASSIGN_OR_RETURN(const std::vector<uint64_t> groups, held.Choose(choice));
  SC_ASSIGN_OR_RETURN(const std::vector<NewFeedback> feedback, held.AsFeedback(groups));
  if (feedback.empty()) return absl::FailedPreconditionError("there are no kept events to accept");
  // The groups go last, so that after a failure the same call can be made again.
  SC_ASSIGN_OR_RETURN(const auto added,
                      feedback_.Add(feedback, context_.learning.clock(), AuthorIn(audit)));
  v1::SubmitFeedbackResponse response;
  response.mutable_ids()->Add(added.ids.begin(), added.ids.end());
  response.set_added(added.new_events);
  audit.detail = AuditText(IdSet(added.ids));
  if (!added.all_learnt) {
    SC_ASSIGN_OR_RETURN(*response.mutable_job(), context_.jobs.Enqueue({}, IdSet(added.ids)));
    absl::StrAppend(&audit.detail, ", for ", AuditText(response.job()));
  }
  SC_RETURN_IF_ERROR(held.Remove(groups));
  return response;
}

absl::StatusOr<v1::Survey> LearningAdmin::DiscardHeldEvents(const v1::HeldEventsChoice& choice,
                                                            AuditEntry& audit) {
  if (context_.surveyor == nullptr) return SurveyNeedsAServer();
  HeldEvents& held = context_.surveyor->held();
  SC_ASSIGN_OR_RETURN(const std::vector<uint64_t> groups, held.Choose(choice));
  audit.detail = absl::StrCat(groups.size(), groups.size() == 1 ? " group" : " groups");
  SC_RETURN_IF_ERROR(held.Remove(groups));
  return GetSurvey();
}

absl::StatusOr<v1::ShadowReport> LearningAdmin::StartShadow(const v1::StartShadowRequest& request,
                                                            AuditEntry& audit) {
  constexpr double kDefaultSample = 0.1;
  audit.detail = absl::StrCat("version ", request.version());
  if (context_.shadow == nullptr) return ShadowNeedsAServer();
  SC_ASSIGN_OR_RETURN(VersionHold hold, registry_.Hold(request.version()));
  SC_ASSIGN_OR_RETURN(LoadedVersion loaded, registry_.Load(*hold));
  const double sample = request.has_sample() ? request.sample() : kDefaultSample;
  SC_RETURN_IF_ERROR(context_.shadow->Start(std::move(loaded), sample, std::move(hold)));
  return GetShadowReport();
}

absl::StatusOr<v1::ShadowReport> LearningAdmin::GetShadowReport() const {
  if (context_.shadow == nullptr) return ShadowNeedsAServer();
  return context_.shadow->Report();
}

absl::StatusOr<v1::ShadowReport> LearningAdmin::StopShadow() {
  if (context_.shadow != nullptr) context_.shadow->Stop();
  return GetShadowReport();
}

}  // namespace sparsecore
