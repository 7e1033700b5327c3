#ifndef SPARSECORE_SERVER_CLI_PIPELINE_FLAGS_H_
#define SPARSECORE_SERVER_CLI_PIPELINE_FLAGS_H_

#include "server/cli/command.h"
#include "server/server.h"

namespace sparsecore {

// The flags of `serve` that docs/pipelines.md and docs/access.md explain.
void AddWayInFlags(Command& command, ServerOptions& options);
void AddFollowFlags(Command& command, ServerOptions& options);
void AddFindingsFlags(Command& command, FindingsOptions& options);
void AddAccessFlags(Command& command, AccessOptions& options);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_PIPELINE_FLAGS_H_
