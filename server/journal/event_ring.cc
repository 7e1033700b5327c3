#include "server/journal/event_ring.h"

#include <algorithm>

namespace sparsecore {

// With an eighth for the slots, they and the bodies run out together at about 400 bytes an event.
EventRing::EventRing(size_t bytes, uint64_t run)
    : run_(run & EventId::kRunMask),
      slots_(std::max<size_t>(bytes / 8 / sizeof(Slot), 1)),
      capacity_(std::max<size_t>(bytes - bytes / 8, 1)),
      bodies_(std::make_unique_for_overwrite<char[]>(capacity_)) {}

void EventRing::Add(ScoredBatch& batch, absl::Time now) {
  const uint64_t millis = EventId::FirstAt(now).millis;
  const std::lock_guard lock(mutex_);
  for (size_t index = 0; index < batch.size(); ++index) {
    batch.outcome(index).id = {millis, run_, next_};
    Keep(batch[index]);
  }
}

void EventRing::Keep(const PackedEvent& event) {
  // One huge event is not worth most of the others.
  const size_t size = event.body.size() <= capacity_ / 4 ? event.body.size() : 0;
  // A body never wraps.
  if (const size_t left = capacity_ - position_ % capacity_; size > left) position_ += left;
  while (oldest_ < next_ && (next_ - oldest_ == slots_.size() ||
                             position_ + size - slots_[SlotOf(oldest_)].position > capacity_)) {
    ++oldest_;
  }
  std::copy_n(event.body.data(), size, &bodies_[position_ % capacity_]);
  slots_[SlotOf(next_++)] = {event.outcome, position_, size};
  position_ += size;
}

std::optional<ScoredEvent> EventRing::Find(const EventId& id) const {
  const std::lock_guard lock(mutex_);
  if (id.sequence < oldest_ || id.sequence >= next_) return std::nullopt;
  const Slot& slot = slots_[SlotOf(id.sequence)];
  if (slot.outcome.id != id || slot.size == 0) return std::nullopt;
  return PackedEvent{slot.outcome, {&bodies_[slot.position % capacity_], slot.size}}.Unpack();
}

uint64_t EventRing::size() const {
  const std::lock_guard lock(mutex_);
  return next_ - oldest_;
}

}  // namespace sparsecore
