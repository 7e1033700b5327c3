#include "server/cli/clients/admin_client.h"

#include "grpcpp/server_builder.h"
#include "server/cli/clients/channel.h"

namespace sparsecore {

absl::StatusOr<std::unique_ptr<AdminClient>> AdminClient::Open(const StoreOrServer& target,
                                                               Database::Mode mode) {
  auto client = std::make_unique<AdminClient>();
  std::shared_ptr<grpc::Channel> channel;
  if (target.server) {
    SC_ASSIGN_OR_RETURN(channel, Connect(*target.server));
  } else {
    SC_ASSIGN_OR_RETURN(client->registry_,
                        ModelRegistry::Open({.store = target.store, .mode = mode}));
    client->service_ =
        std::make_unique<AdminService>(*client->registry_, AdminService::Callers::kInProcess);
    client->server_ = grpc::ServerBuilder().RegisterService(client->service_.get()).BuildAndStart();
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    channel = client->server_->InProcessChannel(arguments);
  }
  client->stub_ = v1::Admin::NewStub(channel);
  return client;
}

}  // namespace sparsecore
