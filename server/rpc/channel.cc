#include "server/rpc/channel.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "grpcpp/support/client_interceptor.h"
#include "server/access/identities.h"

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
      auto& headers = *step->GetSendInitialMetadata();
      if (!headers.contains("authorization")) headers.emplace("authorization", "Bearer " + token_);
    }
    step->Proceed();
  }

 private:
  const std::string token_;
};

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> TransportFor(
    const ChannelOptions& options) {
  if (!options.uses_tls()) return grpc::InsecureChannelCredentials();
  SC_ASSIGN_OR_RETURN(const auto files, TlsMaterial::Read(options.tls_paths));
  return grpc::SslCredentials({files->authority, files->key, files->certificate});
}

absl::StatusOr<Interceptors> TokenFor(const Address& server, const ChannelOptions& options) {
  Interceptors interceptors;
  if (options.token_file.empty()) return interceptors;
  if (!options.is_private(server)) {
    return absl::FailedPreconditionError(absl::StrCat("the token would go to ", server.ToString(),
                                                      " unencrypted; give --tls or --tls-ca"));
  }
  SC_ASSIGN_OR_RETURN(const std::vector<std::string> tokens, ReadTokenFile(options.token_file));
  interceptors.push_back(std::make_unique<TokenSender>(tokens.back()));
  return interceptors;
}

}  // namespace

bool ChannelOptions::uses_tls() const {
  const auto& [certificate, key, authority] = tls_paths;
  return tls || !(certificate + key + authority + server_name).empty();
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const Address& server,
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
  return hooks::CreateCustomChannelWithInterceptors("dns:///" + server.ToString(), transport,
                                                    arguments, std::move(token));
}

}  // namespace sparsecore
