#ifndef SPARSECORE_SERVER_RPC_RPC_STATUS_H_
#define SPARSECORE_SERVER_RPC_RPC_STATUS_H_

#include "absl/status/status.h"
#include "grpcpp/support/status.h"
#include "server/text/text.h"

namespace sparsecore {

// The two libraries number their codes alike.

inline grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  return {static_cast<grpc::StatusCode>(status.code()), ValidUtf8(status.message())};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_RPC_RPC_STATUS_H_
