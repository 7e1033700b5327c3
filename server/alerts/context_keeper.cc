#include "server/alerts/context_keeper.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/base/status.h"

namespace sparsecore {

namespace {

// An event's signals hold the value of a measurement in the event before it, and not its own. That
// is what is stored, and ReadContext() moves each back.
std::optional<float> ReadingIn(const Signals& signals, const Gauge& gauge) {
  if (gauge.is_count) {
    const auto rate = std::ranges::find(signals.rates, gauge.key, &RateSignal::key);
    if (rate == signals.rates.end()) return std::nullopt;
    return static_cast<float>(rate->counts[gauge.index]);
  }
  if (signals.header.series != gauge.key || gauge.index >= signals.levels.size()) {
    return std::nullopt;
  }
  return signals.levels[gauge.index].previous;
}

v1::ShownEvent InContext(const EventId& id, const Record& record, const Snapshot& snapshot,
                         bool alert, const std::optional<Gauge>& gauge) {
  constexpr size_t kMaxTextBytes = 1024;
  v1::ShownEvent shown = Shown(id, record, alert, kMaxTextBytes);
  if (const auto reading = gauge ? ReadingIn(snapshot.signals, *gauge) : std::nullopt) {
    shown.set_gauge_value(*reading);
  }
  return shown;
}

}  // namespace

void ContextKeeper::Begin(const Alert& alert) {
  constexpr size_t kMostOpen = 8192;
  if (open_.size() == kMostOpen) open_.pop_front();
  Open& open =
      open_.emplace_back(Open{alert.id, alert.source_hash, alert.gauge, alert.id.sequence});
  *AddPart(open, recent_->Before(open.source, alert.id.sequence)).add_context() =
      InContext(alert.id, alert.record, alert.snapshot, /*alert=*/true, alert.gauge);
}

void ContextKeeper::Follow(absl::Time now, bool thorough) {
  for (Open& open : open_) {
    if (!thorough && now - open.alert.time() > absl::Seconds(1)) continue;
    const ScoredBatch later =
        recent_->After(open.source, open.last_sequence, kMostAfter - open.after);
    if (later.empty()) continue;
    AddPart(open, later);
    open.after += later.size();
    open.last_sequence = later[later.size() - 1].outcome.id.sequence;
  }
  std::erase_if(open_, [&](const Open& open) {
    return open.after == kMostAfter || now - open.alert.time() > kLongestWait;
  });
}

v1::FindingEvents& ContextKeeper::AddPart(Open& open, const ScoredBatch& events) {
  v1::FindingEvents& part = parts_.emplace_back(ContextPart{open.alert, open.parts++}).events;
  for (size_t index = 0; index < events.size(); ++index) {
    const ScoredEvent event = events[index].Unpack();
    *part.add_context() =
        InContext(events[index].outcome.id, event.record, event.snapshot, event.alert, open.gauge);
  }
  return part;
}

absl::Status ReadContext(const AlertStore& store, const v1::Finding& finding,
                         google::protobuf::RepeatedPtrField<v1::ShownEvent>& context) {
  if (finding.result().id().empty()) return absl::OkStatus();
  SC_ASSIGN_OR_RETURN(const EventId id, EventId::Parse(finding.result().id()));
  SC_ASSIGN_OR_RETURN(v1::FindingEvents stored, store.FindContext(id));
  context = std::move(*stored.mutable_context());
  if (finding.gauge().kind() != v1::Gauge::MEASUREMENT) return absl::OkStatus();

  float value = NAN;  // Of the event at hand, as the next one of its series tells it.
  for (int index = context.size(); index-- > 0;) {
    v1::ShownEvent* const event = context.Mutable(index);
    if (!event->has_gauge_value()) continue;
    if (event->id() == finding.result().id()) value = finding.gauge().value();
    const float own = std::exchange(value, event->gauge_value());
    std::isnan(own) ? event->clear_gauge_value() : event->set_gauge_value(own);
  }
  return absl::OkStatus();
}

}  // namespace sparsecore
