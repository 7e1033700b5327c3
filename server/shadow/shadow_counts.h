#ifndef SPARSECORE_SERVER_SHADOW_SHADOW_COUNTS_H_
#define SPARSECORE_SERVER_SHADOW_SHADOW_COUNTS_H_

#include <array>
#include <cstdint>

namespace sparsecore {

// What became of the events that were sampled for shadow scoring.
struct ShadowCounts {
  enum Fate : uint8_t { kBothQuiet, kOnlyLive, kOnlyShadow, kBothAlert, kSkipped, kFailed, kFates };

  std::array<uint64_t, kFates> events{};
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SHADOW_SHADOW_COUNTS_H_
