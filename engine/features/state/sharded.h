#ifndef SPARSECORE_ENGINE_FEATURES_STATE_SHARDED_H_
#define SPARSECORE_ENGINE_FEATURES_STATE_SHARDED_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/base/thread_annotations.h"
#include "engine/base/mutex.h"

namespace sparsecore {

// State that is split by the hash of its keys, each shard under a lock of its own. So workers
// seldom meet, and growing, sweeping or saving it holds up only a sixteenth of it. Thread-safe.
template <typename Shard>
class Sharded {
 public:
  static constexpr size_t kShards = 16;

  // Each shard is made with its part of `limit`.
  explicit Sharded(size_t limit) {
    ForEach([limit](Shard& shard) { shard = Shard(limit / kShards); });
  }

  // Returns use(the key's shard). Tables go by a key's low bits, so this takes high ones.
  template <typename Use>
  auto With(uint64_t key, const Use& use) {
    Slot& slot = slots_[(key >> 56) % kShards];
    const MutexLock lock(slot.mutex);
    return use(slot.shard);
  }

  template <typename Visit>
  void ForEach(const Visit& visit) {
    for (Slot& slot : slots_) {
      const MutexLock lock(slot.mutex);
      visit(slot.shard);
    }
  }

 private:
  struct alignas(64) Slot {
    Mutex mutex;
    Shard shard ABSL_GUARDED_BY(mutex){0};
  };

  std::array<Slot, kShards> slots_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_STATE_SHARDED_H_
