#include <utility>

#include "engine/base/status.h"
#include "server/rpc/admin_service.h"
#include "server/shadow/shadow_scorer.h"

namespace sparsecore {

absl::Status AdminService::WithShadow(v1::ShadowReport& report,
                                      absl::FunctionRef<absl::Status()> step) {
  if (shadow_ == nullptr) {
    return absl::FailedPreconditionError("shadow scoring needs a server's traffic; use --server");
  }
  const std::lock_guard lock(shadow_mutex_);
  SC_RETURN_IF_ERROR(step());
  report = shadow_->Report();
  return absl::OkStatus();
}

grpc::Status AdminService::StartShadow(grpc::ServerContext* context,
                                       const v1::StartShadowRequest* request,
                                       v1::ShadowReport* response) {
  const auto start = [&] {
    constexpr double kDefaultSample = 0.1;
    SC_ASSIGN_OR_RETURN(VersionHold hold, registry_.Hold(request->version()));
    SC_ASSIGN_OR_RETURN(LoadedVersion loaded, registry_.Load(*hold));
    SC_RETURN_IF_ERROR(shadow_->Start(std::move(loaded),
                                      request->has_sample() ? request->sample() : kDefaultSample));
    shadow_hold_ = std::move(hold);
    return absl::OkStatus();
  };
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& audit) {
    audit.detail = absl::StrCat("version ", request->version());
    return WithShadow(*response, start);
  });
}

grpc::Status AdminService::GetShadowReport(grpc::ServerContext* context,
                                           const v1::GetShadowReportRequest* /*request*/,
                                           v1::ShadowReport* response) {
  return guard_.Run(*context, __func__, Rights::kRead,
                    [&] { return WithShadow(*response, [] { return absl::OkStatus(); }); });
}

grpc::Status AdminService::StopShadow(grpc::ServerContext* context,
                                      const v1::StopShadowRequest* /*request*/,
                                      v1::ShadowReport* response) {
  return guard_.Change(*context, __func__, Rights::kAdmin, [&](AuditEntry& /*audit*/) {
    return WithShadow(*response, [&] {
      shadow_->Stop();
      shadow_hold_.reset();
      return absl::OkStatus();
    });
  });
}

}  // namespace sparsecore
