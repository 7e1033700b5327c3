#ifndef SPARSECORE_SERVER_RPC_ADMIN_SERVICE_H_
#define SPARSECORE_SERVER_RPC_ADMIN_SERVICE_H_

#include <cstdint>

#include "absl/status/status.h"
#include "proto/admin.grpc.pb.h"
#include "server/models/model_registry.h"

namespace sparsecore {

// The one implementation of every Admin operation: with --store, the command line runs this service
// in its own process. Calls run on gRPC's thread pool, apart from scoring, and may block.
class AdminService final : public v1::Admin::Service {
 public:
  enum class Callers : uint8_t {
    kNetwork,    // Only those on loopback may change anything.
    kInProcess,  // Whoever could open the store.
  };

  AdminService(ModelRegistry& registry, Callers callers) : registry_(registry), callers_(callers) {}

  grpc::Status ListModels(grpc::ServerContext* context, const v1::ListModelsRequest* request,
                          v1::ListModelsResponse* response) override;
  grpc::Status GetModel(grpc::ServerContext* context, const v1::GetModelRequest* request,
                        v1::GetModelResponse* response) override;
  grpc::Status ActivateModel(grpc::ServerContext* context, const v1::ActivateModelRequest* request,
                             v1::Activation* response) override;
  grpc::Status RollBackModel(grpc::ServerContext* context, const v1::RollBackModelRequest* request,
                             v1::Activation* response) override;
  grpc::Status ListActivations(grpc::ServerContext* context,
                               const v1::ListActivationsRequest* request,
                               v1::ListActivationsResponse* response) override;

 private:
  absl::Status CheckMayChange(const grpc::ServerContext& context) const;

  ModelRegistry& registry_;
  const Callers callers_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_RPC_ADMIN_SERVICE_H_
