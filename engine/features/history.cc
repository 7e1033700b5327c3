#include "engine/features/history.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "engine/base/hash.h"
#include "engine/base/mutex.h"
#include "engine/features/log_kinds.h"
#include "engine/features/source_history.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "proto/history.pb.h"

namespace sparsecore {

constexpr std::array<uint32_t, History::kRanks> kEventsForRank = {1, 2, 8, 32, 128};

struct SourceEntry {
  uint64_t key = 0;
  uint32_t events = 1;  // Stops at the highest rank.
  uint32_t rank = 0;
  SourceHistory history;
  uint32_t feed = 0;
};

constexpr size_t kBookkeepingBytes = 128;
static_assert(SourceHistory::MaxBytes() + kBookkeepingBytes <= History::kMaxBytesPerSource);

// A least-recently-used list for each rank. A source rises in rank with its count of events, and
// room is made in the lowest rank that has more than its share. So a flood of made-up names pushes
// out only sources that have sent about as little as each of those.
struct RankedSources {
  using List = std::list<SourceEntry>;  // Latest first.

  // Null if it is new.
  SourceEntry* Touch(uint64_t key) {
    const auto found = index.find(key);
    if (found == index.end()) return nullptr;
    const List::iterator entry = found->second;
    List& from = ranks[entry->rank];
    if (entry->rank + 1 < ranks.size() && ++entry->events == kEventsForRank[entry->rank + 1]) {
      ++entry->rank;
    }
    ranks[entry->rank].splice(ranks[entry->rank].begin(), from, entry);
    return &*entry;
  }

  SourceEntry& Add(uint64_t key) {
    ranks[0].push_front({.key = key});
    index[key] = ranks[0].begin();
    return ranks[0].front();
  }

  // Returns false if it is empty.
  bool DropOne() {
    // Each rank keeps an eighth of the room, or no source would last until it rises.
    const auto crowded = std::ranges::find_if(
        ranks, [this](const List& rank) { return rank.size() > index.size() / 8; });
    if (crowded == ranks.end()) return false;
    index.erase(crowded->back().key);
    crowded->pop_back();
    return true;
  }

  std::array<List, kEventsForRank.size()> ranks;
  absl::flat_hash_map<uint64_t, List::iterator> index;
};

// They are sharded so that workers seldom meet. The limit is on all shards together, and a new
// source that is past it displaces one of its own shard.
class History::Sources {
 public:
  explicit Sources(size_t limit)
      : limit_(std::max<size_t>(limit, 1)),
        shards_(std::clamp<size_t>(limit / kLeastPerShard, 1, kMostShards)) {}

  void Advance(uint64_t key, const Event& event, const TokenisedEvent& tokenised,
               Snapshot& snapshot) {
    Shard& shard = ShardOf(key);
    const MutexLock lock(shard.mutex);
    SourceEntry* entry = shard.sources.Touch(key);
    if (entry == nullptr) {
      if (size_++ >= limit_ && shard.sources.DropOne()) --size_;
      entry = &shard.sources.Add(key);
    }
    entry->feed = event.feed.id;
    entry->history.Advance(tokenised, event, snapshot);
  }

  void Forget(FeedFilter is_gone) {
    for (Shard& shard : shards_) {
      const MutexLock lock(shard.mutex);
      auto* const index = &shard.sources.index;
      for (RankedSources::List& rank : shard.sources.ranks) {
        size_ -= rank.remove_if([&](const SourceEntry& entry) {
          return is_gone(entry.feed) && index->erase(entry.key) > 0;
        });
      }
    }
  }

  size_t size() const { return size_; }
  size_t limit() const { return limit_; }

  size_t RankOf(uint64_t key) {
    Shard& shard = ShardOf(key);
    const MutexLock lock(shard.mutex);
    const auto found = shard.sources.index.find(key);
    return found == shard.sources.index.end() ? 0 : found->second->rank;
  }

  // From the highest rank down, and in each shard the latest first, for as long as `take` says
  // true.
  void Encode(absl::FunctionRef<bool(const stored::SourceData&)> take) {
    stored::SourceData data;
    for (size_t rank = kRanks; rank-- > 0;) {
      for (Shard& shard : shards_) {
        const MutexLock lock(shard.mutex);
        for (const SourceEntry& entry : shard.sources.ranks[rank]) {
          data.Clear();
          data.set_key(entry.key);
          data.set_seniority(entry.events);
          entry.history.Encode(data);
          if (!take(data)) return;
        }
      }
    }
  }

  // Takes them in that order, so that those that find no room are the ones to forget.
  bool Decode(const stored::SourceData& data) {
    Shard& shard = ShardOf(data.key());
    const MutexLock lock(shard.mutex);
    auto& [ranks, index] = shard.sources;
    std::optional<SourceHistory> history = SourceHistory::Decode(data);
    if (!history || data.seniority() == 0 || index.contains(data.key())) return false;
    if (size_ == limit_) return true;
    ++size_;
    const auto rank = static_cast<uint32_t>(
        std::ranges::upper_bound(kEventsForRank, data.seniority()) - kEventsForRank.begin() - 1);
    index[data.key()] = ranks[rank].insert(
        ranks[rank].end(), {data.key(), data.seniority(), rank, *std::move(history)});
    return true;
  }

 private:
  static constexpr size_t kMostShards = 16;
  static constexpr size_t kLeastPerShard = 1024;  // So that each is a fair sample of them all.

  struct alignas(64) Shard {
    Mutex mutex;
    RankedSources sources ABSL_GUARDED_BY(mutex);
  };

  Shard& ShardOf(uint64_t key) { return shards_[(key >> 32) * shards_.size() >> 32]; }

  const size_t limit_;
  std::vector<Shard> shards_;
  std::atomic<size_t> size_ = 0;
};

class History::Strangers {
 public:
  bool Introduce(std::span<const uint64_t> marks, uint64_t scope) {
    const MutexLock lock(mutex_);
    scoped_.clear();
    for (const uint64_t mark : marks) scoped_.push_back(Combine(mark, scope));
    const bool first = !kinds_.Find(scoped_);
    // Better to report the old ones again than never to report a new one.
    if (first && kinds_.full()) kinds_ = {};
    kinds_.Add(scoped_);
    return first;
  }

  stored::KindsData Encode() const {
    const MutexLock lock(mutex_);
    stored::KindsData data;
    data.mutable_least_marks()->Add(kinds_.least_marks.begin(), kinds_.least_marks.end());
    for (const auto& [mark, kinds] : kinds_.kinds_by_mark) {
      data.add_marks(mark);
      data.add_kinds(kinds);
    }
    return data;
  }

  bool Decode(const stored::KindsData& data) {
    const MutexLock lock(mutex_);
    kinds_.least_marks.assign(data.least_marks().begin(), data.least_marks().end());
    if (kinds_.size() > LogKinds::kMaxKinds || data.marks_size() != data.kinds_size()) return false;
    for (int index = 0; index < data.marks_size(); ++index) {
      kinds_.kinds_by_mark[data.marks(index)] = data.kinds(index);
    }
    return true;
  }

 private:
  mutable Mutex mutex_;
  LogKinds kinds_ ABSL_GUARDED_BY(mutex_);
  std::vector<uint64_t> scoped_ ABSL_GUARDED_BY(mutex_);
};

History::History(size_t max_sources)
    : sources_(std::make_unique<Sources>(max_sources)), strangers_(std::make_unique<Strangers>()) {}
History::~History() = default;

void History::Advance(const Event& event, const TokenisedEvent& tokenised, uint64_t scope,
                      Snapshot& snapshot) {
  sightings_.CountEvent();
  if (event.source.empty() && !event.time_micros) {
    snapshot = {};
  } else {
    sources_->Advance(Combine(HashBytes(event.source), scope), event, tokenised, snapshot);
  }
  entities_.Advance(event, tokenised, scope, snapshot.signals);
}

bool History::Introduce(std::span<const uint64_t> marks, uint64_t scope) {
  return strangers_->Introduce(marks, scope);
}

void History::Forget(FeedFilter is_gone) {
  sources_->Forget(is_gone);
  entities_.Forget(is_gone);
}

size_t History::sources() const { return sources_->size(); }

size_t History::RankOf(absl::string_view source) const {
  return sources_->RankOf(Combine(HashBytes(source), 0));
}

void History::Encode(std::string& bytes, SavedAs saved) const {
  google::protobuf::io::StringOutputStream out(&bytes);
  const auto write = [&out](const google::protobuf::MessageLite& record) {
    return google::protobuf::util::SerializeDelimitedToZeroCopyStream(record, &out) &&
           static_cast<size_t>(out.ByteCount()) + 2 * kMaxBytesPerSource < kMaxEncodedBytes;
  };
  stored::KindsData first = strangers_->Encode();
  entities_.Encode(*first.mutable_entity_state(), saved);
  if (write(first) && saved == SavedAs::kFinal) sources_->Encode(write);
}

bool History::Decode(absl::string_view bytes) {
  if (bytes.size() > kMaxEncodedBytes) return false;
  google::protobuf::io::ArrayInputStream in(bytes.data(), static_cast<int>(bytes.size()));
  const auto read = [&in](google::protobuf::MessageLite& record) {
    record.Clear();
    return google::protobuf::util::ParseDelimitedFromZeroCopyStream(&record, &in, nullptr);
  };
  auto sources = std::make_unique<Sources>(sources_->limit());
  auto strangers = std::make_unique<Strangers>();
  stored::KindsData first;
  if (!read(first) || !strangers->Decode(first)) return false;
  for (stored::SourceData source; in.ByteCount() < std::ssize(bytes);) {
    if (!read(source) || !sources->Decode(source)) return false;
  }
  if (!first.entity_state().empty() && !entities_.Decode(first.entity_state())) return false;
  sources_ = std::move(sources);
  strangers_ = std::move(strangers);
  return true;
}

}  // namespace sparsecore
