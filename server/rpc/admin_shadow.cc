#include <utility>

#include "engine/base/status.h"
#include "server/rpc/admin_service.h"
#include "server/shadow/shadow_scorer.h"

namespace sparsecore {

grpc::Status AdminService::ForShadow(const grpc::ServerContext& context, v1::ShadowReport& report,
                                     Handler handler) {
  return ForTrusted(context, [&] {
    if (shadow_ == nullptr) {
      return absl::FailedPreconditionError("shadow scoring needs a server's traffic; use --server");
    }
    const std::lock_guard lock(shadow_mutex_);
    SC_RETURN_IF_ERROR(handler());
    report = shadow_->Report();
    return absl::OkStatus();
  });
}

grpc::Status AdminService::StartShadow(grpc::ServerContext* context,
                                       const v1::StartShadowRequest* request,
                                       v1::ShadowReport* response) {
  return ForShadow(*context, *response, [&] {
    constexpr double kDefaultSample = 0.1;
    SC_ASSIGN_OR_RETURN(VersionHold hold, registry_.Hold(request->version()));
    SC_ASSIGN_OR_RETURN(LoadedVersion loaded, registry_.Load(*hold));
    SC_RETURN_IF_ERROR(shadow_->Start(std::move(loaded),
                                      request->has_sample() ? request->sample() : kDefaultSample));
    shadow_hold_ = std::move(hold);
    return absl::OkStatus();
  });
}

grpc::Status AdminService::GetShadowReport(grpc::ServerContext* context,
                                           const v1::GetShadowReportRequest* /*request*/,
                                           v1::ShadowReport* response) {
  return ForShadow(*context, *response, [] { return absl::OkStatus(); });
}

grpc::Status AdminService::StopShadow(grpc::ServerContext* context,
                                      const v1::StopShadowRequest* /*request*/,
                                      v1::ShadowReport* response) {
  return ForShadow(*context, *response, [&] {
    shadow_->Stop();
    shadow_hold_.reset();
    return absl::OkStatus();
  });
}

}  // namespace sparsecore
