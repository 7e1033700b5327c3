#ifndef SPARSECORE_SERVER_RPC_UNARY_CALL_H_
#define SPARSECORE_SERVER_RPC_UNARY_CALL_H_

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "engine/base/status.h"
#include "grpcpp/client_context.h"
#include "server/rpc/rpc_status.h"

namespace sparsecore {

template <typename Stub, typename Request, typename Response>
using UnaryMethod = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

// CallUnary(stub, &v1::Admin::Stub::GetModel, request)
template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> CallUnary(Stub& stub, UnaryMethod<Stub, Request, Response> method,
                                   const Request& request = {},
                                   absl::Duration timeout = absl::Minutes(2)) {
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  Response response;
  SC_RETURN_IF_ERROR(FromGrpc((stub.*method)(&context, request, &response)));
  return response;
}

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_RPC_UNARY_CALL_H_
