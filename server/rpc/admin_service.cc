#include "server/rpc/admin_service.h"

#include "absl/functional/function_ref.h"
#include "engine/base/status.h"
#include "server/rpc/address.h"
#include "server/rpc/rpc_status.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

// Lets a handler use the status macros.
grpc::Status Handle(absl::FunctionRef<absl::Status()> handler) { return ToGrpc(handler()); }

}  // namespace

absl::Status AdminService::CheckMayChange(const grpc::ServerContext& context) const {
  if (callers_ == Callers::kInProcess || IsLoopbackPeer(context.peer())) return absl::OkStatus();
  return absl::PermissionDeniedError(
      "changes are accepted from loopback only; run this on the server's host, against 127.0.0.1");
}

grpc::Status AdminService::ListModels(grpc::ServerContext* /*context*/,
                                      const v1::ListModelsRequest* /*request*/,
                                      v1::ListModelsResponse* response) {
  return Handle([&] {
    SC_ASSIGN_OR_RETURN(const v1::Activation live, registry_.store().Live());
    SC_ASSIGN_OR_RETURN(const auto versions, registry_.store().ListVersions());
    response->mutable_models()->Add(versions.begin(), versions.end());
    response->set_live_version(live.version());
    return absl::OkStatus();
  });
}

grpc::Status AdminService::GetModel(grpc::ServerContext* /*context*/,
                                    const v1::GetModelRequest* request,
                                    v1::GetModelResponse* response) {
  return Handle([&] {
    SC_ASSIGN_OR_RETURN(const v1::Activation live, registry_.store().Live());
    const uint32_t version = request->version() == 0 ? live.version() : request->version();
    SC_ASSIGN_OR_RETURN(*response->mutable_model(), registry_.store().GetVersion(version));
    response->set_live(version == live.version());
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ActivateModel(grpc::ServerContext* context,
                                         const v1::ActivateModelRequest* request,
                                         v1::Activation* response) {
  return Handle([&] {
    SC_RETURN_IF_ERROR(CheckMayChange(*context));
    SC_ASSIGN_OR_RETURN(*response, registry_.Activate(request->version()));
    spdlog::info("activated model version {}", response->version());
    return absl::OkStatus();
  });
}

grpc::Status AdminService::RollBackModel(grpc::ServerContext* context,
                                         const v1::RollBackModelRequest* /*request*/,
                                         v1::Activation* response) {
  return Handle([&] {
    SC_RETURN_IF_ERROR(CheckMayChange(*context));
    SC_ASSIGN_OR_RETURN(*response, registry_.RollBack());
    spdlog::info("rolled back to model version {}", response->version());
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ListActivations(grpc::ServerContext* /*context*/,
                                           const v1::ListActivationsRequest* /*request*/,
                                           v1::ListActivationsResponse* response) {
  return Handle([&] {
    SC_ASSIGN_OR_RETURN(const auto activations, registry_.store().ListActivations());
    response->mutable_activations()->Add(activations.begin(), activations.end());
    return absl::OkStatus();
  });
}

}  // namespace sparsecore
