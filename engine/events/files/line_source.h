#ifndef SPARSECORE_ENGINE_EVENTS_FILES_LINE_SOURCE_H_
#define SPARSECORE_ENGINE_EVENTS_FILES_LINE_SOURCE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/events/files/byte_source.h"

namespace sparsecore {

struct Line {
  absl::string_view text;  // With no line end or byte-order mark. Valid until the next Next().
  int64_t number = 0;      // From 1.
  bool too_long = false;   // Past kMaxRecordBytes. Then `text` is empty.
};

// The error of the row that a `too_long` line would have been.
absl::Status LineTooLongError();

// Splits bytes into lines, and can go back to read some again. LF and CRLF end a line. So does a
// lone CR if the first line ends with one; elsewhere it is part of a message, and must not turn
// one event into two.
class LineSource {
 public:
  explicit LineSource(std::unique_ptr<ByteSource> bytes) : bytes_(std::move(bytes)) {}

  const std::string& name() const { return bytes_->name(); }

  // Overwrites `line` and returns true, or returns false at the end.
  absl::StatusOr<bool> Next(Line& line);

  // Whether a whole line that is not blank, or the end, arrives within `patience`.
  bool Ready(std::chrono::milliseconds patience);

  // Keeps all that is read from here on, until Rewind() comes back here or Release() lets it go.
  void Mark() { mark_ = next_; }
  void Rewind();
  void Release() { mark_.reset(); }
  size_t bytes_since_mark() const { return next_.offset - mark_->offset; }

 private:
  struct Position {
    size_t offset = 0;  // In `buffer_`.
    int64_t lines = 0;  // Before it.
    bool lone_cr_ends_lines = true;
    bool after_cr = false;
  };

  size_t FindLineEnd(size_t from) const;
  void FinishCrLf();
  void Fill();

  std::unique_ptr<ByteSource> bytes_;
  std::string buffer_;
  Position next_;
  std::optional<Position> mark_;
  bool at_end_ = false;
  absl::Status failure_;  // What ended the input. Reported once the lines before it are read.
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_FILES_LINE_SOURCE_H_
