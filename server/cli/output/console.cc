#include "server/cli/output/console.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "server/text/text.h"

namespace sparsecore {

absl::Status Print(absl::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  if (errno == EPIPE) return OutputClosed();
  return absl::DataLossError(
      absl::StrCat("can't write to standard output: ", std::generic_category().message(errno),
                   "; the output is incomplete"));
}

absl::Status OutputClosed() { return absl::CancelledError("standard output was closed"); }

absl::Status FileError(absl::string_view verb, const std::string& path) {
  return absl::FailedPreconditionError(absl::StrCat("can't ", verb, " ", path, ": ",
                                                    std::generic_category().message(errno),
                                                    "; check the path, or give another"));
}

absl::Status PrintBuffer::AddLine(absl::string_view line) {
  constexpr size_t kFlushBytes = size_t{64} << 10;
  absl::StrAppend(&text_, line, "\n");
  return text_.size() < kFlushBytes ? absl::OkStatus() : Flush();
}

absl::Status PrintBuffer::Flush() {
  absl::Status status = Print(text_);
  text_.clear();
  return status;
}

void Note(absl::string_view line) { std::fprintf(stderr, "%s\n", Printable(line).c_str()); }

bool WantsJson(bool json_flag) { return json_flag || isatty(STDOUT_FILENO) == 0; }

}  // namespace sparsecore
