#ifndef SPARSECORE_SERVER_RPC_CHANNEL_H_
#define SPARSECORE_SERVER_RPC_CHANNEL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/net/address.h"
#include "server/net/tls_files.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace sparsecore {

// How to reach a server that has TLS or identities. Secrets are only ever named by their files.
struct ChannelOptions {
  bool tls = false;         // The next two imply it.
  TlsPaths tls_paths;       // With no authority, the system's are trusted.
  std::string server_name;  // In its certificate, if that is not its host.
  std::string token_file;

  bool uses_tls() const;
  // Whether a token may be sent to `server`.
  bool is_private(const Address& server) const { return uses_tls() || server.is_loopback(); }
};

// Reads the files now, and connects at the first call. A call that has a token of its own keeps it.
absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const Address& server,
                                                           const ChannelOptions& options);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_RPC_CHANNEL_H_
