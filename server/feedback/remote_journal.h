#ifndef SPARSECORE_SERVER_FEEDBACK_REMOTE_JOURNAL_H_
#define SPARSECORE_SERVER_FEEDBACK_REMOTE_JOURNAL_H_

#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "proto/findings.pb.h"
#include "trainer/data/example.h"

namespace sparsecore {

// The events and findings that other servers keep. Each call may wait for them, and gives nothing
// if none knows the id. Thread-safe.
class RemoteJournal {
 public:
  virtual ~RemoteJournal() = default;

  // With no label. NotFound if the server that scored it no longer has it.
  virtual absl::StatusOr<std::optional<Example>> FindEvent(absl::string_view id) = 0;
  virtual absl::StatusOr<std::optional<v1::Finding>> FindFinding(absl::string_view id) = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_FEEDBACK_REMOTE_JOURNAL_H_
