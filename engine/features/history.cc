#include "engine/features/history.h"

#include <algorithm>
#include <array>
#include <list>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "engine/base/hash.h"
#include "engine/features/log_kinds.h"
#include "engine/features/source_history.h"

namespace sparsecore {

// A least-recently-used list for each rank. A source rises in rank with its count of events, and
// room is made in the lowest rank that has more than its share. So a flood of made-up names pushes
// out only sources that have sent about as little as each of those.
class History::Sources {
 public:
  explicit Sources(size_t limit) : limit_(std::max<size_t>(limit, 1)) {}

  void Advance(uint64_t key, const Event& event, const Digest& digest, Snapshot& snapshot) {
    const std::lock_guard lock(mutex_);
    Touch(key).Advance(digest, event, snapshot);
  }

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return index_.size();
  }

 private:
  struct Entry {
    uint64_t key = 0;
    uint32_t events = 1;  // Stops at the highest rank.
    uint32_t rank = 0;
    SourceHistory history;
  };
  using List = std::list<Entry>;  // Latest first.

  static constexpr size_t kBookkeepingBytes = 128;
  static_assert(SourceHistory::MaxBytes() + kBookkeepingBytes <= kMaxBytesPerSource);

  static constexpr std::array<uint32_t, 5> kEventsForRank = {1, 2, 8, 32, 128};

  SourceHistory& Touch(uint64_t key) {
    if (const auto found = index_.find(key); found != index_.end()) {
      const List::iterator entry = found->second;
      List& from = ranks_[entry->rank];
      if (entry->rank + 1 < ranks_.size() && ++entry->events == kEventsForRank[entry->rank + 1]) {
        ++entry->rank;
      }
      ranks_[entry->rank].splice(ranks_[entry->rank].begin(), from, entry);
      return entry->history;
    }
    if (index_.size() == limit_) {
      // Each rank keeps an eighth of the room, or no source would last until it rises.
      List& crowded = *std::ranges::find_if(
          ranks_, [this](const List& rank) { return rank.size() > limit_ / 8; });
      index_.erase(crowded.back().key);
      crowded.pop_back();
    }
    ranks_[0].push_front({.key = key});
    index_[key] = ranks_[0].begin();
    return ranks_[0].front().history;
  }

  const size_t limit_;
  mutable std::mutex mutex_;  // Guards all below.
  std::array<List, kEventsForRank.size()> ranks_;
  absl::flat_hash_map<uint64_t, List::iterator> index_;
};

class History::Strangers {
 public:
  bool Introduce(std::span<const uint64_t> marks, uint64_t scope) {
    const std::lock_guard lock(mutex_);
    scoped_.clear();
    for (const uint64_t mark : marks) scoped_.push_back(Combine(mark, scope));
    const bool first = !kinds_.Find(scoped_);
    // Better to report the old ones again than never to report a new one.
    if (first && kinds_.full()) kinds_ = {};
    kinds_.Add(scoped_);
    return first;
  }

 private:
  std::mutex mutex_;  // Guards all below.
  LogKinds kinds_;
  std::vector<uint64_t> scoped_;
};

History::History(size_t max_sources)
    : sources_(std::make_unique<Sources>(max_sources)), strangers_(std::make_unique<Strangers>()) {}
History::~History() = default;

void History::Advance(const Event& event, const Digest& digest, uint64_t scope,
                      Snapshot& snapshot) {
  if (event.source.empty() && !event.time_micros) {
    snapshot = {};
    return;
  }
  sources_->Advance(Combine(HashBytes(event.source), scope), event, digest, snapshot);
}

bool History::Introduce(std::span<const uint64_t> marks, uint64_t scope) {
  return strangers_->Introduce(marks, scope);
}

size_t History::sources() const { return sources_->size(); }

}  // namespace sparsecore
