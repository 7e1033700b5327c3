#include "engine/features/state/session_tracker.h"

#include "engine/base/hash.h"

namespace sparsecore {

namespace {

// Returns the seconds by which it moves the stream's clock.
double HearSession(int64_t micros, Session& session, Stream& stream) {
  // A longer step is more likely a clock that was set, unless the source's steps are that long.
  constexpr double kTrustedSeconds = 300;
  double moved = 0;
  if (micros != Signals::kNoTime && session.latest_micros != Signals::kNoTime) {
    const double clock = stream.clock;
    const double gap =
        (static_cast<double>(micros) - static_cast<double>(session.latest_micros)) / 1e6;
    const double proven =
        session.heard_at + std::min(gap, std::max(kTrustedSeconds, 2.0 * session.gap)) - clock;
    // To make up at once for time that was missed earlier would make the others look idle.
    const double step = (static_cast<double>(micros) - stream.latest_micros) / 1e6;
    moved = stream.MoveClockTo(clock + (step < 0 ? proven : std::min(proven, step)));
    session.gap = static_cast<float>(gap);
  }
  session.latest_micros = micros;
  session.heard_at = stream.clock;
  session.is_dealt_with = 0;
  session.events = std::min(session.events + 1, Session::kMaxEvents + 1);
  return moved;
}

void TakeStep(uint32_t activity, Session& session, Signals& signals) {
  signals.header.session = session.key;
  if (session.events > Session::kMaxEvents || session.key == 0) return;
  const std::span<const SessionStep> known = session.steps();
  const size_t index = std::ranges::find(known, activity, &SessionStep::activity) - known.begin();
  if (index == Session::kMaxSteps) return session.StopJudging();
  if (index == known.size()) session.step_slots[session.step_count++] = {activity, 0};
  ++session.step_slots[index].count;
  signals.steps.assign(session.steps().begin(), session.steps().end());
}

}  // namespace

double SessionTracker::Advance(const Event& event, const TokenisedEvent& tokenised, uint64_t scope,
                               Stream& stream, Signals& signals) {
  const Outline& outline = tokenised.outline();
  const auto hear = [&](uint64_t key, absl::string_view name, bool takes_the_step) {
    return table_.With(Combine(key, scope), [&](StateTable<Session>& sessions) {
      Session& session = sessions.Touch(Combine(key, scope));
      if (session.events == 0) {
        session.key = key;
        session.began_at = stream.clock;
        session.is_live = scope == 0 ? 1 : 0;
        session.name_size =
            static_cast<uint8_t>(name.copy(session.name_bytes.data(), session.name_bytes.size()));
        if (event.feed.was_just_joined) session.StopJudging();
      }
      session.feed = event.feed.id;
      const double moved = HearSession(signals.header.time_micros, session, stream);
      if (takes_the_step) TakeStep(static_cast<uint32_t>(outline.activity), session, signals);
      return moved;
    });
  };
  const double moved = hear(signals.header.source, event.source, !outline.session);
  if (event.time_micros) {
    stream.latest_micros.store(static_cast<double>(*event.time_micros), std::memory_order_relaxed);
  }
  if (!outline.session) return moved;
  return moved +
         hear(outline.session->value, TextAt(outline.session->place, event, tokenised), true);
}

}  // namespace sparsecore
