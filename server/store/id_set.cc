#include "server/store/id_set.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace sparsecore {

IdSet::IdSet(std::vector<uint64_t> ids) : ids_(std::move(ids)) {
  std::ranges::sort(ids_);
  ids_.erase(std::unique(ids_.begin(), ids_.end()), ids_.end());
}

std::optional<IdSet> IdSet::FromRuns(const stored::IdRuns& runs) {
  // Far more than a store holds, and few enough that a damaged count can't exhaust memory.
  constexpr uint64_t kMaxIds = uint64_t{1} << 26;
  if (runs.firsts_size() != runs.counts_size()) return std::nullopt;
  IdSet set;
  for (int run = 0; run < runs.firsts_size(); ++run) {
    const uint64_t first = runs.firsts(run);
    const uint64_t count = runs.counts(run);
    if (count > kMaxIds - set.size() || first + count <= first ||
        (!set.empty() && first <= set.ids_.back())) {
      return std::nullopt;
    }
    for (uint64_t id = first; id < first + count; ++id) set.ids_.push_back(id);
  }
  return set;
}

stored::IdRuns IdSet::ToRuns() const {
  stored::IdRuns runs;
  for (size_t start = 0, end = 0; start < size(); start = end) {
    while (end < size() && ids_[end] - ids_[start] == end - start) ++end;
    runs.add_firsts(ids_[start]);
    runs.add_counts(end - start);
  }
  return runs;
}

bool IdSet::contains(uint64_t id) const { return std::ranges::binary_search(ids_, id); }

IdSet IdSet::operator|(const IdSet& other) const {
  IdSet result;
  std::ranges::set_union(ids_, other.ids_, std::back_inserter(result.ids_));
  return result;
}

IdSet IdSet::operator&(const IdSet& other) const {
  IdSet result;
  std::ranges::set_intersection(ids_, other.ids_, std::back_inserter(result.ids_));
  return result;
}

IdSet IdSet::operator-(const IdSet& other) const {
  IdSet result;
  std::ranges::set_difference(ids_, other.ids_, std::back_inserter(result.ids_));
  return result;
}

}  // namespace sparsecore
