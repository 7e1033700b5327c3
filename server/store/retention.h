#ifndef SPARSECORE_SERVER_STORE_RETENTION_H_
#define SPARSECORE_SERVER_STORE_RETENTION_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "proto/version.pb.h"

namespace sparsecore {

inline constexpr uint32_t kDefaultKeepVersions = 10;

// Which of `versions`, oldest first, to delete: all but the newest `keep`, the pinned ones and
// those in `spared`. A pure function.
std::vector<uint32_t> ExpiredVersions(std::span<const v1::ModelVersion> versions, size_t keep,
                                      std::span<const uint32_t> spared);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_STORE_RETENTION_H_
