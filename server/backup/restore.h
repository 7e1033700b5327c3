#ifndef SPARSECORE_SERVER_BACKUP_RESTORE_H_
#define SPARSECORE_SERVER_BACKUP_RESTORE_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "server/backup/backup_directory.h"

namespace sparsecore {

// Makes a store from the backup with that id, or from the latest if it is 0; never from an earlier
// one in place of a damaged one. `store` must be new or empty, and a failure leaves it so.
absl::StatusOr<v1::Backup> RestoreBackup(const BackupPlace& place, uint32_t id,
                                         const std::string& store);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_BACKUP_RESTORE_H_
