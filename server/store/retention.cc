#include "server/store/retention.h"

#include <algorithm>

#include "absl/algorithm/container.h"

namespace sparsecore {

std::vector<uint32_t> ExpiredVersions(std::span<const v1::ModelVersion> versions, size_t keep,
                                      std::span<const uint32_t> spared) {
  std::vector<uint32_t> expired;
  const size_t older = versions.size() - std::min(keep, versions.size());
  for (const v1::ModelVersion& info : versions.first(older)) {
    if (info.pinned() || absl::c_linear_search(spared, info.version())) continue;
    expired.push_back(info.version());
  }
  return expired;
}

}  // namespace sparsecore
