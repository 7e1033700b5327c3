#ifndef SPARSECORE_ENGINE_FEATURES_STATE_ENTITY_STATE_H_
#define SPARSECORE_ENGINE_FEATURES_STATE_ENTITY_STATE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "engine/base/mutex.h"
#include "engine/events/event.h"
#include "engine/features/signals.h"
#include "engine/features/state/notice.h"

namespace sparsecore {

class TokenisedEvent;
struct Session;

// Whether a state is saved as its stream ends, or while that goes on.
enum class SavedAs : uint8_t { kFinal, kCheckpoint };

// What entities, series and sessions have lately done. It runs on the events' own times, and
// belongs to no model. Scopes are as in History. Thread-safe.
class EntityState {
 public:
  // It grows with the traffic, and never past this.
  static constexpr size_t kMaxBytes = size_t{64} << 20;

  EntityState();
  ~EntityState();

  // Adds an event, and overwrites `signals` with what it finds.
  void Advance(const Event& event, const TokenisedEvent& tokenised, uint64_t scope,
               Signals& signals);

  // Each of these takes the signals that Advance() gave for an event.

  // Baselines must not follow this event, as it alerted or is an attack. Call it once at most.
  void Retract(const Signals& signals, uint64_t scope);
  // Sets the Signals::Header::carry of its series' next event.
  void Carry(const Signals& signals, uint64_t scope, float carry);

  // The event was odd, in a way that `cause` names, but too little to alert.
  void NoteNearMiss(const Signals& signals, uint64_t scope, uint64_t cause);
  // The event was unusual and did not alert. Returns the share of such events among the latest.
  double NoteUnusual(uint64_t scope);

  // Keeps the notice that `make` returns for TakeNotices(), unless one with the same `key` was kept
  // within `seconds`. Only live traffic gives notices.
  void Post(uint64_t key, uint64_t scope, double seconds, absl::FunctionRef<Notice()> make);
  std::vector<Notice> TakeNotices();

  // Shows each live source and session that is not yet dealt with, and the seconds that it has been
  // idle. It is dealt with if `deal` returns true.
  void ForEachIdle(absl::FunctionRef<bool(const Session&, double seconds)> deal);
  // Whether enough has happened since the last ForEachIdle() to pay for another.
  bool IsWorthSweeping() const;
  // Moves the live stream's clock on, if no event has come since the last call.
  void LetTimePassIfIdle(double seconds);

  // Nothing is said of the silence of these feeds' sources, or of their open sessions.
  void Forget(FeedFilter is_gone);

  size_t byte_size() const;

  // With kCheckpoint, events will have been lost by the time it is decoded. The sessions that are
  // open are then not judged.
  void Encode(std::string& bytes, SavedAs saved) const;
  // If `bytes` are damaged, it returns false and changes nothing. Call it before other threads have
  // the state.
  [[nodiscard]] bool Decode(absl::string_view bytes);

 private:
  struct Trackers;

  std::unique_ptr<Trackers> trackers_;
  Mutex mutex_;
  std::vector<Notice> notices_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_STATE_ENTITY_STATE_H_
