#include "engine/base/status.h"
#include "server/metrics/traffic_meter.h"
#include "server/models/version_info.h"
#include "server/rpc/admin_service.h"
#include "server/survey/surveyor.h"

namespace sparsecore {
namespace {

absl::Status NeedsAServer() {
  return absl::FailedPreconditionError(
      "learning what is normal needs live traffic; use --server, or `sparsecore train` on a file");
}

}  // namespace

absl::Status AdminService::ReportBudget(v1::BudgetReport& report) {
  SC_ASSIGN_OR_RETURN(report, forecast_.Get());
  if (traffic_ != nullptr) report.set_events_per_second(traffic_->EventsPerSecond(registry_.now()));
  return absl::OkStatus();
}

grpc::Status AdminService::GetBudget(grpc::ServerContext* context,
                                     const v1::GetBudgetRequest* /*request*/,
                                     v1::BudgetReport* response) {
  return guard_.Run(*context, __func__, Rights::kRead, [&] { return ReportBudget(*response); });
}

grpc::Status AdminService::SetBudget(grpc::ServerContext* context, const v1::Budget* request,
                                     v1::BudgetReport* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    audit.detail = absl::StrCat(
        "total ", request->has_total() ? absl::StrCat(request->total()) : "unset", ", novelty ",
        request->has_novelty() ? absl::StrCat(request->novelty()) : "unset");
    SC_RETURN_IF_ERROR(CheckBudget(*request));
    SC_RETURN_IF_ERROR(registry_.SetBudget(*request));
    return ReportBudget(*response);
  });
}

grpc::Status AdminService::StartSurvey(grpc::ServerContext* context,
                                       const v1::StartSurveyRequest* request,
                                       v1::Survey* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    constexpr double kYear = 365.0 * 24 * 3600;
    if (surveyor_ == nullptr) return NeedsAServer();
    if (!(request->seconds() >= 0 && request->seconds() <= kYear)) {
      return absl::InvalidArgumentError("the period must be from 0 seconds to a year");
    }
    SC_ASSIGN_OR_RETURN(*response, surveyor_->Start(absl::Seconds(request->seconds())));
    audit.detail = absl::StrCat("for ", response->seconds_wanted(), " seconds");
    return absl::OkStatus();
  });
}

grpc::Status AdminService::GetSurvey(grpc::ServerContext* context,
                                     const v1::GetSurveyRequest* /*request*/,
                                     v1::Survey* response) {
  return guard_.Run(*context, __func__, Rights::kRead, [&] {
    if (surveyor_ == nullptr) return NeedsAServer();
    *response = surveyor_->Describe();
    return absl::OkStatus();
  });
}

grpc::Status AdminService::CancelSurvey(grpc::ServerContext* context,
                                        const v1::CancelSurveyRequest* /*request*/,
                                        v1::Survey* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& /*audit*/) {
    if (surveyor_ == nullptr) return NeedsAServer();
    SC_ASSIGN_OR_RETURN(*response, surveyor_->Cancel());
    return absl::OkStatus();
  });
}

}  // namespace sparsecore
