#include "server/alerts/event_ring.h"

#include <algorithm>

namespace sparsecore {

// With a sixth for the slots, they and the bodies run out together at about 400 bytes an event.
EventRing::EventRing(size_t bytes, uint64_t run, uint64_t first_sequence)
    : run_(run & EventId::kRunMask),
      slots_(std::max<size_t>(bytes / 6 / sizeof(Slot), 1)),
      capacity_(std::max<size_t>(bytes - bytes / 6, 1)),
      bodies_(std::make_unique_for_overwrite<char[]>(capacity_)),
      oldest_(first_sequence),
      next_(first_sequence),
      chains_(slots_.size() / 4 + 1) {}

void EventRing::Add(ScoredBatch& batch, absl::Time now) {
  if (batch.empty()) return;
  const uint64_t millis = EventId::FirstAt(now).millis;
  const MutexLock lock(mutex_);
  for (size_t index = 0; index < batch.size(); ++index) {
    batch.outcome(index).id = {millis, run_, next_};
    Keep(batch[index]);
  }
}

void EventRing::Keep(const PackedEvent& event) {
  // One huge event is not worth most of the others.
  const auto size =
      static_cast<uint32_t>(event.body.size() <= capacity_ / 4 ? event.body.size() : 0);
  // A body never wraps.
  if (const size_t left = capacity_ - position_ % capacity_; size > left) position_ += left;
  while (oldest_ < next_ && (next_ - oldest_ == slots_.size() ||
                             position_ + size - slots_[SlotOf(oldest_)].position > capacity_)) {
    DropOldest();
  }
  std::copy_n(event.body.data(), size, &bodies_[position_ % capacity_]);
  Slot& slot = slots_[SlotOf(next_)] = {event.outcome, position_, size};
  position_ += size;

  Chain& chain = chains_[event.outcome.source % chains_.size()];
  if (chain.held++ == 0) {
    chain.first = next_;
  } else {
    slot.to_earlier = slots_[SlotOf(chain.last)].to_later =
        static_cast<uint32_t>(next_ - chain.last);
  }
  chain.last = next_++;
}

void EventRing::DropOldest() {
  constexpr size_t kLargestSetAside = size_t{16} << 10;
  const Slot& slot = slots_[SlotOf(oldest_++)];
  Chain& chain = chains_[slot.outcome.source % chains_.size()];
  chain.first = slot.to_later == 0 ? kNone : chain.first + slot.to_later;
  if (--chain.held >= kMostBefore) return TrimSetAside(chain, 0);
  if (slot.size == 0 || slot.size > kLargestSetAside) return;

  TrimSetAside(chain, kMostBefore - 1);
  chain.set_aside.push_back({slot.outcome, std::string(EventIn(slot).body)});
  set_aside_bytes_ += sizeof(SetAside) + slot.size;
  while (set_aside_bytes_ > capacity_ / 4) {
    TrimSetAside(chains_[next_to_clear_++ % chains_.size()], 0);
  }
}

void EventRing::TrimSetAside(Chain& chain, size_t most) {
  std::vector<SetAside>& events = chain.set_aside;
  for (; events.size() > most; events.erase(events.begin())) {
    set_aside_bytes_ -= sizeof(SetAside) + events.front().body.size();
  }
  if (most == 0) events = std::vector<SetAside>();
}

std::optional<ScoredEvent> EventRing::Find(const EventId& id) const {
  const MutexLock lock(mutex_);
  if (!Holds(id.sequence)) return std::nullopt;
  const Slot& slot = slots_[SlotOf(id.sequence)];
  if (slot.outcome.id != id || slot.size == 0) return std::nullopt;
  return EventIn(slot).Unpack();
}

ScoredBatch EventRing::Before(uint64_t source, uint64_t sequence) const {
  std::vector<PackedEvent> found;  // Latest first.
  const auto note = [&](const PackedEvent& event) {
    if (event.outcome.source == source && event.outcome.id.sequence < sequence &&
        !event.body.empty() && found.size() < kMostBefore) {
      found.push_back(event);
    }
  };
  const MutexLock lock(mutex_);
  for (uint64_t at = sequence; Holds(at) && found.size() < kMostBefore;) {
    const Slot& slot = slots_[SlotOf(at)];
    note(EventIn(slot));
    at = slot.to_earlier == 0 ? kNone : at - slot.to_earlier;
  }
  const std::vector<SetAside>& older = chains_[source % chains_.size()].set_aside;
  for (size_t left = older.size(); left-- > 0;) note({older[left].outcome, older[left].body});

  ScoredBatch events;
  for (size_t left = found.size(); left-- > 0;) events.Add(found[left]);
  return events;
}

ScoredBatch EventRing::After(uint64_t source, uint64_t sequence, size_t most) const {
  ScoredBatch events;
  const auto note = [&](const PackedEvent& event) {
    if (event.outcome.source == source && event.outcome.id.sequence > sequence &&
        !event.body.empty() && events.size() < most) {
      events.Add(event);
    }
  };
  const MutexLock lock(mutex_);
  const Chain& chain = chains_[source % chains_.size()];
  for (const auto& [outcome, body] : chain.set_aside) note({outcome, body});
  for (uint64_t at = Holds(sequence) ? sequence : chain.first; Holds(at) && events.size() < most;) {
    const Slot& slot = slots_[SlotOf(at)];
    note(EventIn(slot));
    at = slot.to_later == 0 ? kNone : at + slot.to_later;
  }
  return events;
}

uint64_t EventRing::size() const {
  const MutexLock lock(mutex_);
  return next_ - oldest_;
}

}  // namespace sparsecore
