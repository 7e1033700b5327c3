#ifndef SPARSECORE_CLI_FLAGS_FILTER_FLAGS_H_
#define SPARSECORE_CLI_FLAGS_FILTER_FLAGS_H_

#include "cli/flags/command.h"
#include "proto/learning.pb.h"

namespace sparsecore {

// --source, --kind, --since, --until and --verdict.
void AddFilterFlags(Command& command, v1::AlertFilter& filter);

}  // namespace sparsecore

#endif  // SPARSECORE_CLI_FLAGS_FILTER_FLAGS_H_
