#include "server/rpc/admin_service.h"

#include "server/rpc/address.h"
#include "server/rpc/rpc_status.h"

namespace sparsecore {

grpc::Status AdminService::ForAnyone(Handler handler) { return ToGrpc(handler()); }

grpc::Status AdminService::ForTrusted(const grpc::ServerContext& context, Handler handler) const {
  if (callers_ == Callers::kInProcess || IsLoopbackPeer(context.peer())) return ForAnyone(handler);
  return ToGrpc(absl::PermissionDeniedError(
      "this call is accepted from loopback only; run it on the server's host, against 127.0.0.1"));
}

}  // namespace sparsecore
