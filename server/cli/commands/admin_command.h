#ifndef SPARSECORE_SERVER_CLI_COMMANDS_ADMIN_COMMAND_H_
#define SPARSECORE_SERVER_CLI_COMMANDS_ADMIN_COMMAND_H_

#include "absl/status/status.h"
#include "server/cli/clients/admin_client.h"
#include "server/cli/common_flags.h"
#include "server/cli/output/report.h"

namespace sparsecore {

// For commands of the Admin service, whose `Flags` have a `target` and `json`.

template <typename Flags>
Flags& AddAdminFlags(Command command, absl::Status (*run)(const Flags&)) {
  Flags& flags = command.Runs(run);
  AddTargetFlags(command, flags.target);
  AddJsonFlag(command, flags.json);
  return flags;
}

// All that most of them do. `mode` is how a store is opened.
template <typename Flags, typename Method, typename Request>
absl::Status CallAndReport(const Flags& flags, Database::Mode mode, Method method,
                           const Request& request) {
  SC_ASSIGN_OR_RETURN(const auto client, AdminClient::Open(flags.target, mode));
  SC_ASSIGN_OR_RETURN(const auto response, client->Call(method, request));
  return Report(response, flags.json);
}

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_COMMANDS_ADMIN_COMMAND_H_
