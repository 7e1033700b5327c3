#ifndef SPARSECORE_SERVER_CLI_CLIENTS_CHANNEL_H_
#define SPARSECORE_SERVER_CLI_CLIENTS_CHANNEL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "grpcpp/channel.h"
#include "server/rpc/channel.h"

namespace sparsecore {

class Command;

// Their names start with `prefix`.
void AddChannelFlags(Command& command, ChannelOptions& options, const std::string& prefix = "--");

// Fails within a few seconds, naming the address, unless it can connect.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const Address& server,
                                                       const ChannelOptions& options = {});

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_CLIENTS_CHANNEL_H_
