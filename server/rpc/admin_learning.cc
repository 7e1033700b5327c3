#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/base/status.h"
#include "server/feedback/feedback_page.h"
#include "server/feedback/submission.h"
#include "server/models/version_info.h"
#include "server/rpc/admin_service.h"
#include "server/training/job_runner.h"
#include "server/training/job_state.h"

namespace sparsecore {
namespace {

absl::Status CheckJobOptions(const v1::JobOptions& options) {
  if (!options.from_survey()) return CheckGateLimits(options.gate());
  return absl::InvalidArgumentError("only the server sets `from_survey`; call StartSurvey");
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
    grpc::ServerReader<v1::SubmitFeedbackRequest>& reader, Submission& submission) {
  for (v1::SubmitFeedbackRequest request; reader.Read(&request);) {
    for (const v1::LabelledEvent& event : request.events()) {
      SC_RETURN_IF_ERROR(submission.Add(event));
    }
    if (request.more()) continue;
    if (v1::SubmitFeedbackRequest extra; reader.Read(&extra)) {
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

}  // namespace

grpc::Status AdminService::SubmitFeedback(grpc::ServerContext* context,
                                          grpc::ServerReader<v1::SubmitFeedbackRequest>* reader,
                                          v1::SubmitFeedbackResponse* response) {
  return guard_.Change(*context, __func__, Rights::kFeedback, [&](AuditEntry& audit) {
    v1::GetModelResponse live;
    SC_RETURN_IF_ERROR(Describe(0, live));
    FeedbackStore store(registry_.database());
    Submission submission(FromProto(live.model().input()), journal_, store, &findings_, replicas_);
    SC_ASSIGN_OR_RETURN(const auto learn, ReadSubmission(*reader, submission));
    // A job changes the live model, and brings its own limits for the gate.
    if (learn) SC_RETURN_IF_ERROR(guard_.Admit(*context, "StartJob", Rights::kAdmin).status());
    response->set_unlabelled(submission.unlabelled());
    SC_ASSIGN_OR_RETURN(const auto feedback, std::move(submission).Finish());
    SC_ASSIGN_OR_RETURN(const FeedbackStore::Added added, store.Add(feedback, registry_.now()));
    response->mutable_ids()->Add(added.ids.begin(), added.ids.end());
    response->set_added(added.new_events);
    audit.detail = AuditText(IdSet(added.ids));

    if (!learn) {
      jobs_.NoteNewFeedback();
    } else if (learn->full() || !added.all_learnt) {
      SC_ASSIGN_OR_RETURN(*response->mutable_job(), jobs_.Enqueue(*learn, IdSet(added.ids)));
      absl::StrAppend(&audit.detail, ", for ", AuditText(response->job()));
    }
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ListFeedback(grpc::ServerContext* context,
                                        const v1::ListFeedbackRequest* request,
                                        v1::ListFeedbackResponse* response) {
  return guard_.Run(*context, __func__, Rights::kRead, [&] {
    SC_ASSIGN_OR_RETURN(*response, ReadFeedbackPage(FeedbackStore(registry_.database()), *request));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::WithdrawFeedback(grpc::ServerContext* context,
                                            const v1::WithdrawFeedbackRequest* request,
                                            v1::WithdrawFeedbackResponse* response) {
  return guard_.Change(*context, __func__, Rights::kFeedback, [&](AuditEntry& audit) {
    const IdSet ids({request->ids().begin(), request->ids().end()});
    audit.detail = AuditText(ids);
    SC_ASSIGN_OR_RETURN(const auto withdrawn, FeedbackStore(registry_.database()).Withdraw(ids));
    jobs_.NoteWithdrawn(ids);
    response->set_withdrawn(withdrawn.events);
    response->mutable_versions()->Add(withdrawn.versions.begin(), withdrawn.versions.end());
    response->set_live_version(withdrawn.live_version);
    return absl::OkStatus();
  });
}

grpc::Status AdminService::StartJob(grpc::ServerContext* context, const v1::JobOptions* request,
                                    v1::Job* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    SC_RETURN_IF_ERROR(CheckJobOptions(*request));
    SC_ASSIGN_OR_RETURN(*response, jobs_.Enqueue(*request));
    audit.detail = AuditText(*response);
    return absl::OkStatus();
  });
}

grpc::Status AdminService::WatchJob(grpc::ServerContext* context,
                                    const v1::WatchJobRequest* request,
                                    grpc::ServerWriter<v1::Job>* writer) {
  return guard_.Run(*context, __func__, Rights::kRead, [&] {
    SC_ASSIGN_OR_RETURN(v1::Job job, jobs_.Await(request->id(), absl::ZeroDuration()));
    if (!HasEnded(job) && registry_.database().is_read_only()) {
      return absl::FailedPreconditionError(
          absl::StrCat("job ", job.id(), " is in another process; watch it with --server"));
    }
    while (writer->Write(job) && !HasEnded(job) && !context->IsCancelled()) {
      SC_ASSIGN_OR_RETURN(job, jobs_.Await(job.id(), absl::Milliseconds(100)));
    }
    return absl::OkStatus();
  });
}

grpc::Status AdminService::CancelJob(grpc::ServerContext* context,
                                     const v1::CancelJobRequest* request, v1::Job* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    SC_ASSIGN_OR_RETURN(*response, jobs_.Cancel(request->id()));
    audit.detail = absl::StrCat("job ", response->id());
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ListJobs(grpc::ServerContext* context,
                                    const v1::ListJobsRequest* request,
                                    v1::ListJobsResponse* response) {
  return guard_.Run(*context, __func__, Rights::kRead, [&] {
    constexpr uint32_t kDefaultJobs = 100;
    const std::vector<v1::Job> jobs =
        jobs_.List(request->limit() == 0 ? kDefaultJobs : request->limit());
    response->mutable_jobs()->Add(jobs.begin(), jobs.end());
    return absl::OkStatus();
  });
}

}  // namespace sparsecore
