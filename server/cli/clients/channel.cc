#include "server/cli/clients/channel.h"

#include <chrono>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "grpcpp/support/client_interceptor.h"
#include "server/access/identities.h"
#include "server/cli/command.h"

namespace sparsecore {
namespace {

namespace hooks = grpc::experimental;
using Interceptors = std::vector<std::unique_ptr<hooks::ClientInterceptorFactoryInterface>>;

// gRPC's own call credentials would not go over loopback without TLS.
class TokenSender final : public hooks::ClientInterceptorFactoryInterface,
                          public hooks::Interceptor {
 public:
  explicit TokenSender(std::string token) : token_(std::move(token)) {}

  hooks::Interceptor* CreateClientInterceptor(hooks::ClientRpcInfo* /*call*/) override {
    return new TokenSender(token_);
  }

  void Intercept(hooks::InterceptorBatchMethods* step) override {
    if (step->QueryInterceptionHookPoint(
            hooks::InterceptionHookPoints::PRE_SEND_INITIAL_METADATA)) {
      step->GetSendInitialMetadata()->emplace("authorization", "Bearer " + token_);
    }
    step->Proceed();
  }

 private:
  const std::string token_;
};

bool UsesTls(const ChannelOptions& options) {
  const auto& [certificate, key, authority] = options.tls_paths;
  return options.tls || !(certificate + key + authority + options.server_name).empty();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> TransportFor(
    const ChannelOptions& options) {
  if (!UsesTls(options)) return grpc::InsecureChannelCredentials();
  SC_ASSIGN_OR_RETURN(const auto files, TlsMaterial::Read(options.tls_paths));
  return grpc::SslCredentials({files->authority, files->key, files->certificate});
}

absl::StatusOr<Interceptors> TokenFor(const Address& server, const ChannelOptions& options) {
  Interceptors interceptors;
  if (options.token_file.empty()) return interceptors;
  if (!UsesTls(options) && !server.is_loopback()) {
    return absl::FailedPreconditionError(absl::StrCat("the token would go to ", server.ToString(),
                                                      " unencrypted; give --tls or --tls-ca"));
  }
  SC_ASSIGN_OR_RETURN(const std::vector<std::string> tokens, ReadTokenFile(options.token_file));
  interceptors.push_back(std::make_unique<TokenSender>(tokens.back()));
  return interceptors;
}

}  // namespace

void AddChannelFlags(Command& command, ChannelOptions& options) {
  command.Switch("--tls", options.tls, "The server uses TLS; the next four flags imply it");
  command.Path("--tls-ca", options.tls_paths.authority,
               "The authority of its certificate. Default: the system's");
  command.Text("--tls-server-name", "NAME", options.server_name,
               "The name in it. Default: the server's host");
  command.Path("--tls-cert", options.tls_paths.certificate, "A client certificate to show");
  command.Path("--tls-key", options.tls_paths.key, "Its private key");
  command.Path("--token-file", options.token_file, "Holds the token to show");
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const Address& server,
                                                       const ChannelOptions& options) {
  SC_ASSIGN_OR_RETURN(const auto transport, TransportFor(options));
  SC_ASSIGN_OR_RETURN(Interceptors token, TokenFor(server, options));
  grpc::ChannelArguments arguments;
  // A proxy that is set for the web is no way to a server inside the plant.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Otherwise channels to one server would share one connection.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetMaxReceiveMessageSize(-1);
  if (!options.server_name.empty()) arguments.SetSslTargetNameOverride(options.server_name);
  std::shared_ptr<grpc::Channel> channel = hooks::CreateCustomChannelWithInterceptors(
      "dns:///" + server.ToString(), transport, arguments, std::move(token));

  // WaitForConnected() would sit out the deadline even when the connection is refused at once.
  const auto deadline = std::chrono::system_clock::now() + std::chrono::seconds(5);
  while (true) {
    const grpc_connectivity_state state = channel->GetState(/*try_to_connect=*/true);
    if (state == GRPC_CHANNEL_READY) return channel;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || !channel->WaitForStateChange(state, deadline)) {
      return absl::UnavailableError(absl::StrCat(
          "can't reach a server at ", server.ToString(),
          "; check that `sparsecore serve` is running, and its --listen address",
          UsesTls(options)
              ? "; then --tls-ca, the name in its certificate, and whether it wants --tls-cert"
              : "; if it uses TLS, give --tls-ca"));
    }
  }
}

}  // namespace sparsecore
