#ifndef SPARSECORE_SERVER_CLI_SERVE_FLAGS_H_
#define SPARSECORE_SERVER_CLI_SERVE_FLAGS_H_

#include "server/cli/command.h"
#include "server/server.h"

namespace sparsecore {

// The flags of `serve`, which are also the keys of its configuration file.
void AddServeFlags(Command& command, ServerOptions& options);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_SERVE_FLAGS_H_
