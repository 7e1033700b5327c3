#include "server/scoring/scoring_worker.h"

#include <optional>
#include <span>

#include "absl/status/status.h"
#include "engine/base/hash.h"
#include "engine/detect/drift.h"
#include "engine/events/values/timestamp.h"
#include "server/base/text.h"
#include "server/base/wire_event.h"

namespace sparsecore {

namespace {

const std::string& SourceOrSender(const Event& event, const Envelope& envelope) {
  return event.source.empty() ? envelope.sender : event.source;
}

std::optional<absl::Time> TimeToReport(const Event& event, const Envelope& envelope,
                                       absl::Time now) {
  if (!event.time_micros) return std::nullopt;
  if (event.time_has_year) return absl::FromUnixMicros(*event.time_micros);
  if (envelope.time_micros) return absl::FromUnixMicros(*envelope.time_micros);
  return LikelyTime(*event.time_micros, now);
}

}  // namespace

bool ScoringWorker::ScoreNextBatch() {
  const absl::Time started = context_.clock();
  context_.queue.Take(started, batch_, share_of_batch_);
  if (batch_.empty()) return false;

  CpuStopwatch cpu;
  std::shared_ptr<const LoadedVersion> version = context_.model.Pin();

  share_of_batch_ = version->loaded->full_batch() / workers_;
  scorer_.Start(*version);
  Featurise(version->model().parser, started);
  if (context_.queue.Release(batch_)) call_for_help_();
  const absl::Time featurised = context_.clock();
  report_.cpu.features = cpu.Lap();
  const absl::Status status = scorer_.Score();
  report_.cpu.model = cpu.Lap();
  if (status.ok()) scorer_.Explain();
  const absl::Time scored = context_.clock();
  report_.unknown_kind = 0;
  if (status.ok()) Distribute(*version, scored);
  version.reset();
  context_.alerts.Add(alerts_);  // It may wait, and a swap must not.

  report_.cpu.alerts = cpu.Lap();
  report_.scored = scorer_.accepted().first(status.ok() ? origins_.size() : 0);
  report_.features = featurised - started;
  report_.model = scored - featurised;

  // Before Complete(), after which another worker may end a job and free its results.
  context_.metrics.CountBatch(report_);
  context_.queue.Complete(status, batch_);
  for (const ScoringQueue::Slice& slice : batch_) {
    context_.metrics.CountRequest(scored - slice.entry->submitted);
    slice.entry->job.done(slice.entry->status);
  }
  batch_.clear();
  live_.Clear();
  replayed_.Clear();
  return true;
}

void ScoringWorker::Featurise(const ParserSettings& settings, absl::Time now) {
  origins_.clear();
  report_.queued.clear();

  report_.bad_events = 0;
  for (const auto& [entry, begin, end] : batch_) {
    if (begin == 0) report_.queued.push_back(now - entry->submitted);
    const ScoreJob& job = entry->job;
    const uint64_t scope = job.request->history_scope;
    History& history = scope == 0 ? context_.live_history : context_.scoped_history;
    for (int index = begin; index < end; ++index) {
      // A replay is one stream. Live traffic mixes devices, and some have a wrong clock.
      if (std::exchange(latest_scope_, scope) != scope || scope == 0) scorer_.StartStream();
      ToRecord(job.request->events[index], settings, record_);
      const Envelope& envelope = job.envelopes.empty() ? no_envelope_ : job.envelopes[index];
      if (!scorer_.Add(record_, history, scope, *job.response->mutable_results(index),
                       job.request->explain, envelope)) {
        ++report_.bad_events;
        continue;
      }
      const size_t accepted = origins_.size();
      Origin& origin = origins_.emplace_back(Origin{scope, &envelope});
      origin.position = BatchOf(origin).size();
      BatchOf(origin).Add(record_, scorer_.scorer().snapshot(accepted));
      if (scope == 0) context_.sources.Hear(scorer_.scorer().event(accepted).source, now);
    }
  }
}

void ScoringWorker::Distribute(const LoadedVersion& version, absl::Time now) {
  const std::span<v1::ScoreResult* const> results = scorer_.accepted();
  int64_t unusual = 0;
  for (size_t index = 0; index < results.size(); ++index) {
    v1::ScoreResult& result = *results[index];
    const Origin& origin = origins_[index];
    BatchOf(origin).outcome(origin.position) = {
        .score = result.score(),
        .model_version = result.model_version(),
        .alert = result.alert(),
        .unknown_kind = result.unknown_kind(),
        .source = HashBytes(SourceOrSender(scorer_.scorer().event(index), *origin.envelope))};
    if (result.model_version() == 0) result.set_learning_progress(context_.sampler.progress());
    if (origin.scope != 0) continue;
    unusual += result.novelty() >= kUnusualNovelty ? 1 : 0;
    report_.unknown_kind += result.unknown_kind() ? 1 : 0;
  }
  context_.journal.Add(live_, now);
  context_.journal.AddReplayed(replayed_, now);
  for (size_t index = 0; index < results.size(); ++index) {
    const Origin& origin = origins_[index];
    BatchOf(origin).outcome(origin.position).id.AppendTo(*results[index]->mutable_id());
    if (results[index]->alert()) alerts_.push_back(MakeAlert(index, version.model().parser));
  }
  if (live_.empty()) return;
  context_.shadow.Offer(live_, version.budget);
  context_.sampler.Offer(live_);
  if (context_.recent != nullptr) context_.recent->Offer(live_, now);
  context_.traffic.Count(static_cast<int64_t>(live_.size()), unusual, now);
}

Alert ScoringWorker::MakeAlert(size_t index, const ParserSettings& settings) {
  static_assert(History::kRanks + 1 < FindingGroups::kStandings);
  const Event& event = scorer_.scorer().event(index);
  const Origin& origin = origins_[index];
  const Envelope& envelope = *origin.envelope;
  const PackedEvent packed = BatchOf(origin)[origin.position];
  ScoredEvent arrived = packed.Unpack();
  Alert alert = {.id = packed.outcome.id,
                 .scope = origin.scope,
                 .source = ValidUtf8(SourceOrSender(event, envelope)),
                 .event_time = TimeToReport(event, envelope, packed.outcome.id.time()),
                 .result = *scorer_.accepted()[index],
                 .record = std::move(arrived.record),
                 .snapshot = std::move(arrived.snapshot),
                 .fields = Shortened(event.fields, Alert::kMaxRecordBytes),
                 .source_field = event.source_origin.field,
                 .source_hash = packed.outcome.source,
                 .gauge = scorer_.gauge(index)};
  if (alert.record.byte_size() + alert.record.size() > Alert::kMaxRecordBytes) {
    Record parsed = alert.fields;
    if (!settings.source_field.empty()) parsed.AddWithinLimit(settings.source_field, event.source);
    parsed.set_time_micros(event.time_micros);
    std::swap(alert.record, parsed);  // Assigning would keep the large buffer.
  }
  const Record values = Shortened(scorer_.scorer().values(index), Alert::kMaxRecordBytes);
  for (size_t i = 0; i < values.size(); ++i) alert.fields.Add(values[i].name, values[i].value);
  // A sender that stands in for a source has no rank. Made-up names must not crowd addresses out.
  alert.standing = event.source.empty() ? History::kRanks + (envelope.sender_is_address ? 1 : 0)
                                        : context_.live_history.RankOf(event.source);
  if (alert.result.attack() == kNovelAttack) alert.cause = scorer_.cause(index);
  return alert;
}

WorkerPool::WorkerPool(const ScoringContext& context, int workers) : context_(context) {
  const MutexLock lock(mutex_);
  for (int index = 0; index < workers; ++index) {
    idle_.push_back(std::make_unique<ScoringWorker>(
        context, [this] { Wake(); }, workers));
    threads_.emplace_back([this] {
      while (AwaitWork()) Work([] {});
    });
  }
}

WorkerPool::~WorkerPool() {
  const MutexLock lock(mutex_);
  stopping_ = true;
  work_.NotifyAll();
}

void WorkerPool::Wake() {
  const MutexLock lock(mutex_);
  wanted_ = true;
  if (!idle_.empty()) work_.NotifyOne();
}

bool WorkerPool::AwaitWork() {
  MutexLock lock(mutex_);
  while (!stopping_ && (!wanted_ || idle_.empty())) work_.Wait(lock);
  return !stopping_;
}

void WorkerPool::Work(absl::FunctionRef<void()> between_batches) {
  MutexLock lock(mutex_);
  // If no worker is idle, the first thread to give one back finds wanted_ set, and goes round
  // again.
  for (wanted_ = true; wanted_ && !idle_.empty();) {
    wanted_ = false;
    std::unique_ptr<ScoringWorker> worker = std::move(idle_.back());
    idle_.pop_back();
    lock.Unlock();
    while (worker->ScoreNextBatch()) between_batches();
    lock.Lock();
    idle_.push_back(std::move(worker));
  }
}

void WorkerPool::AddMetrics(MetricPage& page) const {
  context_.metrics.AddMetrics(page);
  page.Family("queue_events", "Events waiting or being scored.").Value(context_.queue.events());
  page.Family("sources", "Live sources that have a history.")
      .Value(context_.live_history.sources());
  page.Family("drift_ratio",
              "Share of recent events with a novelty over 0.99; about 0.01 if nothing has changed.")
      .Value(context_.traffic.Drift());
  page.Family("normal_learning_progress_ratio",
              "How far learning what is normal has got; 1 if it is not under way.")
      .Value(context_.sampler.progress());
}

}  // namespace sparsecore
