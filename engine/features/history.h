#ifndef SPARSECORE_ENGINE_FEATURES_HISTORY_H_
#define SPARSECORE_ENGINE_FEATURES_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/strings/string_view.h"
#include "engine/events/event.h"
#include "engine/features/sightings.h"
#include "engine/features/snapshot.h"
#include "engine/features/state/entity_state.h"

namespace sparsecore {

class TokenisedEvent;

// The recent past of each source. It belongs to no model, so it outlives a swap. Thread-safe; the
// order of a source's events is the order of the calls.
class History {
 public:
  // A source takes at most this much, so memory is bounded by it times `max_sources`.
  static constexpr size_t kMaxBytesPerSource = 4608;
  static constexpr size_t kDefaultMaxSources = 20'000;
  static constexpr size_t kMaxEncodedBytes = size_t{1} << 30;

  // Past `max_sources` one is forgotten: about the longest silent of those that have sent least.
  explicit History(size_t max_sources = kDefaultMaxSources);
  ~History();

  // Adds an event to its source's history, and overwrites `snapshot` with how it relates to the
  // ones before. Timed events with no source share one; an event with neither has no history.
  // Sources in different `scope`s are unrelated, which keeps a replayed file out of live traffic.
  void Advance(const Event& event, const TokenisedEvent& tokenised, uint64_t scope,
               Snapshot& snapshot);

  // Notes an event of a kind of log that the model does not know, by its FindMarks(). Returns
  // whether it is the first of that kind in `scope`.
  bool Introduce(std::span<const uint64_t> marks, uint64_t scope);

  // It is not part of Encode(), so it starts afresh with each process.
  Sightings& sightings() { return sightings_; }

  EntityState& entities() { return entities_; }
  const EntityState& entities() const { return entities_; }

  // For feeds that go to another server. If one comes back, what was known of its sources is stale.
  void Forget(FeedFilter is_gone);

  size_t sources() const;

  // How established a live source is: it rises as the source sends 2, 8, 32 and 128 events.
  static constexpr size_t kRanks = 5;
  size_t RankOf(absl::string_view source) const;

  // Appends all of it to `bytes`, as proto/history.proto describes. Past kMaxEncodedBytes, it
  // leaves out the sources that have sent least.
  // A checkpoint has only what still holds when the latest events have been lost: the entities and
  // the kinds of log.
  void Encode(std::string& bytes, SavedAs saved = SavedAs::kFinal) const;

  // Replaces it with what Encode() gave, as far as there is room. If that is damaged, it returns
  // false and changes nothing. Call it before other threads have the history.
  [[nodiscard]] bool Decode(absl::string_view bytes);

 private:
  class Sources;
  class Strangers;
  std::unique_ptr<Sources> sources_;
  std::unique_ptr<Strangers> strangers_;
  Sightings sightings_;
  EntityState entities_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_HISTORY_H_
