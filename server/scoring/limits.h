#ifndef SPARSECORE_SERVER_SCORING_LIMITS_H_
#define SPARSECORE_SERVER_SCORING_LIMITS_H_

#include <cstddef>

namespace sparsecore {

// What one request may hold. proto/scoring.proto and docs/api.md state them too.
inline constexpr int kMaxRequestEvents = 16'384;
inline constexpr int kMaxRequestBytes = 16 << 20;
// A field takes as little as 2 bytes on the wire, and up to about this much once it is parsed.
inline constexpr int kMaxRequestFields = 1 << 20;
inline constexpr size_t kParsedFieldBytes = 144;

// Each open stream may have one request waiting, beyond the queue's own bounds.
inline constexpr size_t kMaxStreams = 1024;

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SCORING_LIMITS_H_
