#ifndef SPARSECORE_SERVER_BACKUP_DIRECTORY_LOCK_H_
#define SPARSECORE_SERVER_BACKUP_DIRECTORY_LOCK_H_

#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace sparsecore {

// Lets either one writer or many readers at a directory, across threads and processes. It writes
// nothing, so it works on a read-only disk, and it ends with its process.
class DirectoryLock {
 public:
  DirectoryLock() = default;
  DirectoryLock(const DirectoryLock&) = delete;
  ~DirectoryLock();

  // Call it once. Unavailable if others have not let go within `patience`, or by `stop`.
  absl::Status Take(const std::string& path, bool exclusive, absl::Duration patience,
                    const std::stop_token& stop);

 private:
  int directory_ = -1;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_BACKUP_DIRECTORY_LOCK_H_
