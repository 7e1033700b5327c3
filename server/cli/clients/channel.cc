#include "server/cli/clients/channel.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "server/cli/command.h"

namespace sparsecore {

void AddChannelFlags(Command& command, ChannelOptions& options, const std::string& prefix) {
  command.Switch(prefix + "tls", options.tls, "The server uses TLS; the next four flags imply it");
  command.Path(prefix + "tls-ca", options.tls_paths.authority,
               "The authority of its certificate. Default: the system's");
  command.Text(prefix + "tls-server-name", "NAME", options.server_name,
               "The name in it. Default: the server's host");
  command.Path(prefix + "tls-cert", options.tls_paths.certificate, "A client certificate to show");
  command.Path(prefix + "tls-key", options.tls_paths.key, "Its private key");
  command.Path(prefix + "token-file", options.token_file, "Holds the token to show");
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const Address& server,
                                                       const ChannelOptions& options) {
  SC_ASSIGN_OR_RETURN(std::shared_ptr<grpc::Channel> channel, OpenChannel(server, options));

  // WaitForConnected() would sit out the deadline even when the connection is refused at once.
  const auto deadline = std::chrono::system_clock::now() + std::chrono::seconds(5);
  while (true) {
    const grpc_connectivity_state state = channel->GetState(/*try_to_connect=*/true);
    if (state == GRPC_CHANNEL_READY) return channel;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || !channel->WaitForStateChange(state, deadline)) {
      return absl::UnavailableError(absl::StrCat(
          "can't reach a server at ", server.ToString(),
          "; check that `sparsecore serve` is running, and its --listen address",
          options.uses_tls()
              ? "; then --tls-ca, the name in its certificate, and whether it wants --tls-cert"
              : "; if it uses TLS, give --tls-ca"));
    }
  }
}

}  // namespace sparsecore
