#ifndef SPARSECORE_SERVER_CLI_COMMANDS_FINDINGS_COMMAND_H_
#define SPARSECORE_SERVER_CLI_COMMANDS_FINDINGS_COMMAND_H_

#include <memory>

#include "proto/findings.grpc.pb.h"
#include "server/cli/clients/channel.h"
#include "server/cli/common_flags.h"
#include "server/server.h"

namespace sparsecore {

// For commands of the Findings service, which only a running server has.
struct FindingsTarget {
  void AddFlags(Command& command) {
    AddAddressFlag(command, "--server", server, "A running server");
    AddChannelFlags(command, channel);
    AddJsonFlag(command, json);
  }

  absl::StatusOr<std::unique_ptr<v1::Findings::Stub>> Open() const {
    SC_ASSIGN_OR_RETURN(const auto connected, Connect(server, channel));
    return v1::Findings::NewStub(connected);
  }

  Address server = ServerOptions().listen;
  ChannelOptions channel;
  bool json = false;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_COMMANDS_FINDINGS_COMMAND_H_
