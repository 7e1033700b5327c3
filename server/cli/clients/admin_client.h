#ifndef SPARSECORE_SERVER_CLI_CLIENTS_ADMIN_CLIENT_H_
#define SPARSECORE_SERVER_CLI_CLIENTS_ADMIN_CLIENT_H_

#include <chrono>
#include <memory>

#include "absl/status/statusor.h"
#include "engine/base/status.h"
#include "grpcpp/server.h"
#include "proto/admin.grpc.pb.h"
#include "server/cli/common_flags.h"
#include "server/models/model_registry.h"
#include "server/rpc/admin_service.h"
#include "server/rpc/rpc_status.h"

namespace sparsecore {

// The Admin service of a server, or of a store by way of a server inside this process that listens
// on no port. Commands can't tell which, so each is written once.
class AdminClient {
 public:
  // `mode` is how a store is opened.
  static absl::StatusOr<std::unique_ptr<AdminClient>> Open(const StoreOrServer& target,
                                                           Database::Mode mode);

  // client.Call(&v1::Admin::Stub::GetModel, request)
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (v1::Admin::Stub::*method)(grpc::ClientContext*,
                                                                        const Request&, Response*),
                                const Request& request) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(2));
    Response response;
    SC_RETURN_IF_ERROR(FromGrpc((*stub_.*method)(&context, request, &response)));
    return response;
  }

 private:
  // For a store only.
  std::unique_ptr<ModelRegistry> registry_;
  std::unique_ptr<AdminService> service_;
  std::unique_ptr<grpc::Server> server_;

  std::unique_ptr<v1::Admin::Stub> stub_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_CLIENTS_ADMIN_CLIENT_H_
