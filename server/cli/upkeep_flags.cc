#include "server/cli/upkeep_flags.h"

#include "server/cli/common_flags.h"

namespace sparsecore {

void AddBackupFlags(Command& command, BackupOptions& options) {
  AddDirectoryFlag(command, "--backup-dir", options.directory,
                   "Where backups of the store go. Default: there are none");
  AddPeriodFlag(command, "--backup-every", options.every,
                "How often to take one. Default: only when asked");
  command.Number("--backup-keep", options.keep, uint32_t{1}, kMaxKeptBackups,
                 "How many of the newest to keep");
  command.Needs("--backup-every", "--backup-dir");
}

void AddSourceWatchFlags(Command& command, SourceWatchOptions& options) {
  AddPeriodFlag(command, "--silent-after", options.silent_after,
                "The shortest silence of a regular source that counts");
  AddPeriodFlag(command, "--forget-silent-after", options.forget_after,
                "How long a source is reported as silent");
  command.Number("--max-known-sources", options.max_known, size_t{0}, size_t{50'000},
                 "How many regular sources the metrics name");
}

}  // namespace sparsecore
