#include "server/replica/replica_admin.h"

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "engine/base/status.h"
#include "grpcpp/channel.h"
#include "server/replica/primary_link.h"
#include "server/rpc/calls.h"

namespace sparsecore {
namespace {

class ReplicaAdmin final : public AdminService {
 public:
  ReplicaAdmin(const AdminContext& context, CallGuard guard, PrimaryLink& primary)
      : AdminService(context, guard.RefusingChanges(primary.referral())),
        relay_guard_(guard),
        primary_(primary) {}

  grpc::Status SubmitFeedback(grpc::ServerContext* context,
                              grpc::ServerReader<v1::SubmitFeedbackRequest>* reader,
                              v1::SubmitFeedbackResponse* response) override {
    return relay_guard_.Change(*context, __func__, Rights::kFeedback, [&](AuditEntry& audit) {
      audit.detail = kPassedOn;
      SC_ASSIGN_OR_RETURN(const Onward call, Open(*context));
      const auto writer = call.stub->SubmitFeedback(call.context.get(), response);
      absl::Status admitted;
      for (v1::SubmitFeedbackRequest request; reader->Read(&request);) {
        // The replica's identity may have a right that the caller lacks.
        if (request.has_learn()) {
          admitted = relay_guard_.Admit(*context, "StartJob", Rights::kAdmin).status();
        }
        if (!admitted.ok() || !writer->Write(request)) break;
      }
      if (admitted.ok()) {
        writer->WritesDone();
      } else {
        call.context->TryCancel();
      }
      admitted.Update(Outcome(call, writer->Finish()));
      return admitted;
    });
  }

  grpc::Status WithdrawFeedback(grpc::ServerContext* context,
                                const v1::WithdrawFeedbackRequest* request,
                                v1::WithdrawFeedbackResponse* response) override {
    return relay_guard_.Change(*context, __func__, Rights::kFeedback, [&](AuditEntry& audit) {
      audit.detail = kPassedOn;
      return PassOn(*context, &Stub::WithdrawFeedback, *request, response);
    });
  }

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::Job>* writer) override {
    return relay_guard_.Run(*context, __func__, Rights::kRead, [&] {
      SC_ASSIGN_OR_RETURN(const Onward call, Open(*context));
      const auto reader = call.stub->WatchJob(call.context.get(), *request);
      for (v1::Job job; reader->Read(&job);) {
        if (!writer->Write(job)) call.context->TryCancel();
      }
      return Outcome(call, reader->Finish());
    });
  }

  grpc::Status ListFeedback(grpc::ServerContext* context, const v1::ListFeedbackRequest* request,
                            v1::ListFeedbackResponse* response) override {
    return Ask(*context, __func__, &Stub::ListFeedback, *request, response);
  }
  grpc::Status ListJobs(grpc::ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return Ask(*context, __func__, &Stub::ListJobs, *request, response);
  }
  grpc::Status ListActivations(grpc::ServerContext* context,
                               const v1::ListActivationsRequest* request,
                               v1::ListActivationsResponse* response) override {
    return Ask(*context, __func__, &Stub::ListActivations, *request, response);
  }
  grpc::Status GetSurvey(grpc::ServerContext* context, const v1::GetSurveyRequest* request,
                         v1::Survey* response) override {
    return Ask(*context, __func__, &Stub::GetSurvey, *request, response);
  }
  grpc::Status ListHeldEvents(grpc::ServerContext* context,
                              const v1::ListHeldEventsRequest* request,
                              v1::ListHeldEventsResponse* response) override {
    return Ask(*context, __func__, &Stub::ListHeldEvents, *request, response);
  }
  grpc::Status GetShadowReport(grpc::ServerContext* context,
                               const v1::GetShadowReportRequest* request,
                               v1::ShadowReport* response) override {
    return Ask(*context, __func__, &Stub::GetShadowReport, *request, response);
  }

 private:
  using Stub = v1::Admin::Stub;
  template <typename Request, typename Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

  using Canceller = std::stop_callback<std::function<void()>>;

  // It has the deadline of the caller's call, and is cancelled with it or when the primary is away.
  struct Onward {
    std::unique_ptr<Stub> stub;
    std::unique_ptr<grpc::ClientContext> context;
    std::stop_token away;
    std::unique_ptr<Canceller> canceller;
    bool as_caller = false;  // Otherwise the primary sees the replica's identity.
  };

  static constexpr char kPassedOn[] = "passed on to the primary";

  absl::StatusOr<Onward> Open(const grpc::ServerContext& caller) {
    SC_ASSIGN_OR_RETURN(const auto channel, primary_.Channel());
    Onward call = {v1::Admin::NewStub(channel), grpc::ClientContext::FromServerContext(caller),
                   primary_.until_away()};
    call.canceller = std::make_unique<Canceller>(
        call.away, [context = call.context.get()] { context->TryCancel(); });
    const std::optional<absl::string_view> token = TokenOf(caller);
    if (!token) return call;
    if (!primary_.is_private()) {
      return primary_.Explain(absl::FailedPreconditionError(
          "the token would go there unencrypted; give the replica --follow-tls-ca"));
    }
    call.context->AddMetadata("authorization", absl::StrCat("Bearer ", *token));
    call.as_caller = true;
    return call;
  }

  absl::Status Outcome(const Onward& call, const grpc::Status& finished) const {
    absl::Status status = primary_.Explain(FromGrpc(finished));
    if (absl::IsCancelled(status) && call.away.stop_requested()) {
      return primary_.Explain(absl::UnavailableError("it does not answer; try again later"));
    }
    if (call.as_caller || !absl::IsPermissionDenied(status)) return status;
    return absl::PermissionDeniedError(absl::StrCat(
        status.message(),
        "; a call with no token is passed on as the replica's own, so show a token, call the "
        "primary, or give the replica that right"));
  }

  template <typename Request, typename Response>
  absl::Status PassOn(const grpc::ServerContext& caller, Method<Request, Response> method,
                      const Request& request, Response* response) {
    SC_ASSIGN_OR_RETURN(const Onward call, Open(caller));
    call.context->set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(2));
    return Outcome(call, (*call.stub.*method)(call.context.get(), request, response));
  }

  template <typename Request, typename Response>
  grpc::Status Ask(const grpc::ServerContext& caller, absl::string_view name,
                   Method<Request, Response> method, const Request& request, Response* response) {
    return relay_guard_.Run(caller, name, Rights::kRead,
                            [&] { return PassOn(caller, method, request, response); });
  }

  const CallGuard relay_guard_;
  PrimaryLink& primary_;
};

}  // namespace

std::unique_ptr<AdminService> MakeReplicaAdmin(const AdminContext& context, CallGuard guard,
                                               PrimaryLink& primary) {
  return std::make_unique<ReplicaAdmin>(context, guard, primary);
}

}  // namespace sparsecore
