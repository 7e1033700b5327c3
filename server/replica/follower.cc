#include "server/replica/follower.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/alerts/alert_pipeline.h"
#include "server/alerts/event_journal.h"
#include "server/alerts/finding_log.h"
#include "server/alerts/scored_event.h"
#include "server/base/outage_log.h"
#include "server/base/text.h"
#include "server/models/model_registry.h"
#include "server/replica/primary_link.h"
#include "server/store/survey_store.h"
#include "trainer/data/example.h"

namespace sparsecore {

void RelayedSample::Offer(const ScoredBatch& batch) {
  // With one event more, it still leaves room in a request for the answers.
  constexpr size_t kMaxSampleBytes = size_t{2} << 20;
  constexpr size_t kMaxHeldBytes = size_t{1} << 20;
  if (!WantsAny(sampling_, batch)) return;
  const MutexLock lock(mutex_);
  for (size_t index = 0; index < batch.size(); ++index) {
    const PackedEvent event = batch[index];
    if (!Wants(taken_for_, event.outcome)) continue;
    if (event.outcome.alert) {
      if (held_.byte_size() < kMaxHeldBytes) held_.Add(event);
    } else if (SurveyStore::Keeps(seen_++, thinning_) && sample_.byte_size() < kMaxSampleBytes) {
      sample_.Add(event);
    }
  }
}

void RelayedSample::Heed(const v1::PollResponse& response) {
  Sampling sampling = Sampling::kNothing;
  if (response.has_new_kinds_thinning()) sampling = Sampling::kNewKinds;
  if (response.has_thinning()) sampling = Sampling::kEverything;
  progress_ = response.survey_progress();
  thinning_ = response.has_thinning() ? response.thinning() : response.new_kinds_thinning();
  const MutexLock lock(mutex_);
  if (std::exchange(taken_for_, sampling) != sampling) {
    sample_.Clear();
    reported_ = seen_;
  }
  sampling_ = sampling;
}

void RelayedSample::MoveInto(v1::PollRequest& request) {
  MutexLock lock(mutex_);
  const ScoredBatch sample = std::exchange(sample_, {});
  const ScoredBatch held = std::exchange(held_, {});
  request.set_events_seen(seen_ - std::exchange(reported_, seen_));
  request.set_only_new_kinds(taken_for_ == Sampling::kNewKinds);
  lock.Unlock();
  const auto encoded = [](const PackedEvent& packed) {
    ScoredEvent event = packed.Unpack();
    return EncodeExample({std::move(event.record), std::move(event.snapshot)});
  };
  for (size_t index = 0; index < sample.size(); ++index) request.add_sample(encoded(sample[index]));
  for (size_t index = 0; index < held.size(); ++index) request.add_held(encoded(held[index]));
}

namespace {

// The pause before the next try, after this many failures in a row.
absl::Duration RetryPause(int failures, absl::Duration longest) {
  return std::min(absl::Milliseconds(50 << std::min(failures, 10)), longest);
}

}  // namespace

Follower::Follower(const FollowerContext& context)
    : context_(context),
      mirror_(context.primary, context.registry, context.alerts.mutes()),
      link_(context.primary.Explain(absl::UnavailableError("it has not answered yet"))) {
  const MutexLock lock(mutex_);
  UpdateReadiness();
}

void Follower::Start(std::function<void(const absl::Status&)> on_readiness) {
  on_readiness_ = std::move(on_readiness);
  on_readiness_(readiness());
  poller_.Start(std::bind_front(&Follower::Poll, this));
  applier_.Start(std::bind_front(&Follower::Apply, this));
}

void Follower::Stop() {
  applier_.Stop();
  poller_.Stop();
}

absl::Status Follower::readiness() const {
  const MutexLock lock(mutex_);
  return readiness_;
}

void Follower::UpdateReadiness() {
  absl::Status now;
  if (!mirror_.can_score()) {
    const absl::Status& obstacle = link_.ok() ? applying_ : link_;
    now = absl::UnavailableError(
        absl::StrCat("this replica has no model yet: ",
                     obstacle.ok() ? "it is fetching one" : obstacle.message()));
  }
  if (std::exchange(readiness_, now) != now) on_readiness_(now);
}

void Follower::AddMetrics(MetricPage& page) const {
  const MutexLock lock(mutex_);
  page.Family("replica_connected", "1 if the primary answers.").Value(link_.ok());
  page.Family("replica_current", "1 if it does, and its model, budget and mutes hold here.")
      .Value(link_.ok() && applied_ == heard_);
  page.Family("replica_primary_version", "The primary's live version, as last heard.")
      .Value(wanted_.version());
  page.Family("replica_last_contact_timestamp_seconds", "When the primary last answered, or 0.")
      .Value(absl::ToUnixSeconds(last_contact_));
  page.Family("replica_sync_failures_total", "Failed attempts to take over what it serves by.")
      .Value(failures_);
}

absl::Duration Follower::Poll(const std::stop_token& stop) {
  v1::PollRequest request = std::exchange(next_poll_, {});
  request.set_replica(context_.run);
  request.set_live_version(context_.registry.live().Pin()->info.version());
  context_.sample.MoveInto(request);
  {
    const MutexLock lock(mutex_);
    // Hearing the settings again ends the first poll after an outage at once.
    request.set_heard(link_.ok() ? heard_ : 0);
    request.set_applied(applied_);
  }
  const absl::StatusOr<v1::PollResponse> response = context_.primary.Poll(request, stop);
  if (stop.stop_requested()) return absl::ZeroDuration();
  poll_outages_.Note(response.status());
  NotePoll(response);
  if (!response.ok()) return RetryPause(++failed_polls_, absl::Seconds(1));
  failed_polls_ = 0;
  AnswerQuestions(*response, next_poll_);
  return absl::ZeroDuration();
}

void Follower::NotePoll(const absl::StatusOr<v1::PollResponse>& response) {
  const MutexLock lock(mutex_);
  link_ = response.status();
  if (response.ok()) {
    last_contact_ = context_.clock();
    context_.sample.Heed(*response);
  } else {
    context_.sample.Pause();
    attempt_.request_stop();
  }
  if (response.ok() && response->has_settings()) {
    // A model that is on its way is no longer wanted.
    if (response->settings().checksum() != wanted_.checksum()) attempt_.request_stop();
    wanted_ = response->settings();
    heard_ = response->settings_hash();
    applier_.Wake();
  }
  UpdateReadiness();
}

void Follower::AnswerQuestions(const v1::PollResponse& response, v1::PollRequest& request) const {
  constexpr size_t kMaxAnswerBytes = size_t{2} << 20;  // The rest are asked again.
  for (const v1::PollResponse::Question& question : response.questions()) {
    if (request.ByteSizeLong() > kMaxAnswerBytes) return;
    v1::PollRequest::Answer& answer = *request.add_answers();
    answer.set_question(question.number());
    if (FindingLog::IsFindingId(question.id())) {
      absl::StatusOr<v1::Finding> finding = context_.alerts.log().Find(question.id());
      if (!finding.ok()) continue;
      if (question.wants_events()) {
        *answer.mutable_finding_events() =
            context_.journal.EventsOf(*finding).value_or(v1::FindingEvents());
      } else {
        *answer.mutable_finding() = *std::move(finding);
      }
    } else if (absl::StatusOr<ScoredEvent> event = context_.journal.Find(question.id());
               event.ok()) {
      answer.set_event(EncodeExample({std::move(event->record), std::move(event->snapshot)}));
    } else if (const absl::StatusOr<EventId> id = EventId::Parse(question.id());
               id.ok() && id->run == (context_.run & EventId::kRunMask)) {
      answer.set_gone(ValidUtf8(event.status().message()));
    }
  }
}

absl::Duration Follower::Apply(const std::stop_token& stop) {
  MutexLock lock(mutex_);
  if (!link_.ok() || applied_ == heard_) return absl::InfiniteDuration();
  const v1::ServingSettings wanted = wanted_;
  const uint64_t hash = heard_;
  std::stop_source attempt;
  attempt_ = attempt;
  // Until it succeeds, a part of each of two settings may hold.
  applied_ = 0;
  lock.Unlock();
  const std::stop_callback cancel(stop, [&attempt] { attempt.request_stop(); });
  const absl::Status status = mirror_.Apply(wanted, attempt.get_token());
  lock.Lock();
  if (!status.ok() && attempt.stop_requested()) return absl::ZeroDuration();
  applying_ = status;
  apply_outages_.Note(status);
  UpdateReadiness();
  if (!status.ok()) {
    ++failures_;
    return RetryPause(++failed_attempts_, absl::Seconds(10));
  }
  applied_ = hash;
  failed_attempts_ = 0;
  return absl::ZeroDuration();
}

}  // namespace sparsecore
