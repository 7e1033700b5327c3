#ifndef SPARSECORE_SERVER_SCORING_WIRE_REQUEST_H_
#define SPARSECORE_SERVER_SCORING_WIRE_REQUEST_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace sparsecore {

// What one request may hold. proto/scoring.proto and docs/api.md state them too.
inline constexpr int kMaxRequestEvents = 16'384;
inline constexpr int kMaxRequestBytes = 16 << 20;
inline constexpr int kMaxRequestFields = 1 << 20;

// Each open stream may have one request waiting.
inline constexpr size_t kMaxStreams = 1024;

// A ScoreRequest whose events stay encoded, where they arrived, until a worker reads them. Parsing
// them into messages would allocate for every field, and take fifty times their size in memory.
struct WireRequest {
  // Overwrites it with views into `bytes`. InvalidArgument if they are malformed or past a limit.
  absl::Status Read(absl::string_view bytes);

  int size() const { return static_cast<int>(events.size()); }

  std::vector<absl::string_view> events;  // Each is a well-formed v1::Event.
  uint64_t history_scope = 0;
  bool explain = false;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SCORING_WIRE_REQUEST_H_
