#include "server/text/small_file.h"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace sparsecore {

absl::StatusOr<std::string> ReadSmallFile(const std::string& path) {
  constexpr size_t kMaxBytes = size_t{1} << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char piece[4096]; file && text.size() <= kMaxBytes;) {
    text.append(piece, file.read(piece, sizeof(piece)).gcount());
  }
  if (text.size() > kMaxBytes) {
    return absl::InvalidArgumentError(absl::StrCat(path, " is over 1 MiB; check the path"));
  }
  if (!file.eof()) {
    return absl::FailedPreconditionError(absl::StrCat("can't read ", path, ": ",
                                                      std::generic_category().message(errno),
                                                      "; check the path and its permissions"));
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    return absl::InvalidArgumentError(absl::StrCat(path, " is UTF-16; save it as UTF-8"));
  }
  return std::string(absl::StripPrefix(text, "\xef\xbb\xbf"));
}

}  // namespace sparsecore
