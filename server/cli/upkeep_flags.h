#ifndef SPARSECORE_SERVER_CLI_UPKEEP_FLAGS_H_
#define SPARSECORE_SERVER_CLI_UPKEEP_FLAGS_H_

#include "server/backup/backup_keeper.h"
#include "server/cli/command.h"
#include "server/metrics/source_watch.h"

namespace sparsecore {

// The flags of `serve` for backups and for silent sources.

inline constexpr uint32_t kMaxKeptBackups = 1000;

void AddBackupFlags(Command& command, BackupOptions& options);
void AddSourceWatchFlags(Command& command, SourceWatchOptions& options);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_UPKEEP_FLAGS_H_
