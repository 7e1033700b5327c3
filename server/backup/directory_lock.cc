#include "server/backup/directory_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace sparsecore {

DirectoryLock::~DirectoryLock() {
  if (directory_ >= 0) close(directory_);
}

absl::Status DirectoryLock::Take(const std::string& path, bool exclusive, absl::Duration patience,
                                 const std::stop_token& stop) {
  constexpr absl::Duration kPause = absl::Milliseconds(20);
  directory_ = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (directory_ < 0) return absl::ErrnoToStatus(errno, absl::StrCat("can't open ", path));
  for (; flock(directory_, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0; patience -= kPause) {
    if (errno != EWOULDBLOCK) return absl::ErrnoToStatus(errno, absl::StrCat("can't lock ", path));
    if (patience <= absl::ZeroDuration() || stop.stop_requested()) {
      return absl::UnavailableError(absl::StrCat("another backup, check or restore is using ", path,
                                                 "; try again when it has ended"));
    }
    absl::SleepFor(kPause);
  }
  return absl::OkStatus();
}

}  // namespace sparsecore
