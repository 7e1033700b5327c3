#include "server/cli/clients/channel.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"

namespace sparsecore {

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const Address& server) {
  grpc::ChannelArguments arguments;
  // A proxy that is set for the web is no way to a server inside the plant.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Otherwise channels to one server would share one connection.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetMaxReceiveMessageSize(-1);
  std::shared_ptr<grpc::Channel> channel = grpc::CreateCustomChannel(
      "dns:///" + server.ToString(), grpc::InsecureChannelCredentials(), arguments);

  // WaitForConnected() would sit out the deadline even when the connection is refused at once.
  const auto deadline = std::chrono::system_clock::now() + std::chrono::seconds(5);
  while (true) {
    const grpc_connectivity_state state = channel->GetState(/*try_to_connect=*/true);
    if (state == GRPC_CHANNEL_READY) return channel;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || !channel->WaitForStateChange(state, deadline)) {
      return absl::UnavailableError(
          absl::StrCat("can't reach a server at ", server.ToString(),
                       "; check that `sparsecore serve` is running, and its --listen address"));
    }
  }
}

}  // namespace sparsecore
