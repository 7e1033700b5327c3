#ifndef SPARSECORE_SERVER_CLI_CLIENTS_CHANNEL_H_
#define SPARSECORE_SERVER_CLI_CLIENTS_CHANNEL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "grpcpp/channel.h"
#include "server/net/tls_files.h"
#include "server/rpc/address.h"

namespace sparsecore {

class Command;

// How to reach a server that has TLS or identities. Secrets are only ever named by their files.
struct ChannelOptions {
  bool tls = false;         // The next two imply it.
  TlsPaths tls_paths;       // With no authority, the system's are trusted.
  std::string server_name;  // In its certificate, if that is not its host.
  std::string token_file;
};

void AddChannelFlags(Command& command, ChannelOptions& options);

// Fails within a few seconds, naming the address, unless it can connect.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const Address& server,
                                                       const ChannelOptions& options = {});

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_CLIENTS_CHANNEL_H_
