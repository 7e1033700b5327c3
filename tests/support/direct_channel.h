#ifndef SPARSECORE_TESTS_SUPPORT_DIRECT_CHANNEL_H_
#define SPARSECORE_TESTS_SUPPORT_DIRECT_CHANNEL_H_

#include <memory>
#include <string>

#include "grpcpp/create_channel.h"

namespace sparsecore {

// Has a connection of its own, and ignores any proxy that the environment names.
inline std::shared_ptr<grpc::Channel> DirectChannel(const std::string& address,
                                                    grpc::ChannelArguments arguments = {}) {
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_SUPPORT_DIRECT_CHANNEL_H_
