#include "engine/features/history.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "engine/base/hash.h"
#include "engine/features/log_kinds.h"
#include "engine/features/source_history.h"

namespace sparsecore {

// Two least-recently-used lists. A source starts among the newcomers and is established by its
// second event, so a flood of made-up names only ever pushes out other newcomers.
class History::Sources {
 public:
  explicit Sources(size_t limit) : limit_(std::max<size_t>(limit, 1)) {}

  void Advance(uint64_t key, const Event& event, const Digest& digest, Snapshot& snapshot) {
    const std::lock_guard lock(mutex_);
    Touch(key).Advance(digest, event.time_micros, snapshot);
  }

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return index_.size();
  }

 private:
  struct Entry {
    uint64_t key = 0;
    bool established = false;
    SourceHistory history;
  };
  using List = std::list<Entry>;  // Latest first.

  static constexpr size_t kBookkeepingBytes = 128;
  static_assert(SourceHistory::MaxBytes() + kBookkeepingBytes <= kMaxBytesPerSource);

  SourceHistory& Touch(uint64_t key) {
    if (const auto found = index_.find(key); found != index_.end()) {
      const List::iterator entry = found->second;
      established_.splice(established_.begin(), entry->established ? established_ : newcomers_,
                          entry);
      entry->established = true;
      return entry->history;
    }
    if (index_.size() == limit_) {
      // Newcomers keep an eighth of the room, or none would last until its second event.
      List& list = newcomers_.size() > limit_ / 8 ? newcomers_ : established_;
      index_.erase(list.back().key);
      list.pop_back();
    }
    newcomers_.push_front({.key = key});
    index_[key] = newcomers_.begin();
    return newcomers_.front().history;
  }

  const size_t limit_;
  mutable std::mutex mutex_;  // Guards all below.
  List newcomers_;
  List established_;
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
