#ifndef SPARSECORE_SERVER_CLI_CLIENTS_CHANNEL_H_
#define SPARSECORE_SERVER_CLI_CLIENTS_CHANNEL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "grpcpp/channel.h"
#include "server/rpc/address.h"

namespace sparsecore {

// Fails within a few seconds, naming the address, unless it can connect.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const Address& server);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_CLIENTS_CHANNEL_H_
