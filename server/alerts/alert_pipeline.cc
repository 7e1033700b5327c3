#include "server/alerts/alert_pipeline.h"

#include <algorithm>
#include <span>
#include <stop_token>
#include <utility>

#include "engine/base/status.h"
#include "rocksdb/write_batch.h"
#include "server/alerts/ecs.h"
#include "server/base/files.h"
#include "spdlog/spdlog.h"

namespace sparsecore {

AlertPipeline::AlertPipeline(const AlertOptions& options, absl::Duration window, Database& database,
                             Clock clock, RetentionClock retention)
    : options_(options),
      clock_(std::move(clock)),
      shelves_{Shelf{AlertStore(database, AlertStore::kLive),
                     static_cast<uint64_t>(options.megabytes * 1e6)},
               Shelf{AlertStore(database, AlertStore::kReplayed),
                     static_cast<uint64_t>(options.megabytes * 1e5)}},
      groups_(window),
      retention_(retention) {}

absl::StatusOr<std::unique_ptr<AlertPipeline>> AlertPipeline::Start(const AlertOptions& alerts,
                                                                    const FindingsOptions& findings,
                                                                    Database& database,
                                                                    uint64_t run, Clock clock) {
  SC_ASSIGN_OR_RETURN(auto log, FindingLog::Open(database, findings.keep, run));
  SC_ASSIGN_OR_RETURN(auto mutes, Mutes::Open(database));
  SC_ASSIGN_OR_RETURN(auto retention, RetentionClock::Open(database, alerts.max_age(), clock()));
  std::unique_ptr<AlertPipeline> pipeline(
      new AlertPipeline(alerts, findings.window, database, std::move(clock), retention));
  pipeline->log_ = std::move(log);
  pipeline->mutes_ = std::move(mutes);
  SC_RETURN_IF_ERROR(pipeline->StartForwarders(findings, database));
  const MutexLock turn(pipeline->process_mutex_);
  SC_RETURN_IF_ERROR(pipeline->groups_.Recover(database));
  pipeline->started_ = true;
  pipeline->task_.Start([self = pipeline.get()](const std::stop_token&) {
    // Each write is synced, so a storm is gathered into a few writes a second.
    return absl::Milliseconds(self->Process(/*flush=*/false) ? 20 : 250);
  });
  return pipeline;
}

absl::Status AlertPipeline::StartForwarders(const FindingsOptions& options, Database& database) {
  std::vector<Forwarder::Output> outputs;
  if (!options.file.empty()) {
    SC_ASSIGN_OR_RETURN(outputs.emplace_back(), Forwarder::ToFile(options.file));
  }
  if (options.syslog) {
    SC_ASSIGN_OR_RETURN(outputs.emplace_back(),
                        Forwarder::ToSyslog(*options.syslog, options.syslog_tls));
  }
  // The primary syncs each call to its disk.
  if (options.primary) {
    outputs.push_back({.name = "primary", .send = options.primary, .at_once = 32});
  }
  if (!options.kafka_topic.empty()) {
    SC_ASSIGN_OR_RETURN(outputs.emplace_back(),
                        Forwarder::ToKafka(options.kafka, options.kafka_topic));
  }
  for (Forwarder::Output& output : outputs) {
    SC_ASSIGN_OR_RETURN(auto forwarder, Forwarder::Start(std::move(output), *log_, database));
    forwarders_.push_back(std::move(forwarder));
  }
  if (options.primary || !options.kafka_topic.empty()) keeper_ = forwarders_.back().get();
  max_unsafe_ = options.keep / 2;
  return absl::OkStatus();
}

AlertPipeline::~AlertPipeline() {
  if (!started_) return;
  task_.Stop();
  Flush();
  const MutexLock lock(process_mutex_);
  retention_.Save(/*even_if_recent=*/true).IgnoreError();
  const size_t alerts = shelves_[AlertStore::kLive].unstored.size();
  if (alerts == 0 && log_->unstored() == 0) return;
  spdlog::warn("{} alerts and {} findings could not be stored, so feedback can't name them by id",
               alerts, log_->unstored());
}

void AlertPipeline::TakeContextFrom(std::shared_ptr<const EventRing> recent) {
  const MutexLock turn(process_mutex_);
  contexts_.emplace(std::move(recent));
}

void AlertPipeline::Add(std::vector<Alert>& alerts) {
  if (alerts.empty()) return;
  MutexLock lock(queue_mutex_);
  for (Alert& alert : alerts) {
    // A replay never holds scoring up, and leaves half of the room to live alerts.
    const bool live = alert.scope == 0;
    const size_t room = live ? options_.queue_bytes : options_.queue_bytes / 2;
    while (live && queue_bytes_ >= room && AwaitProgress(lock)) {
    }
    if (queue_bytes_ >= room) {
      ++(live ? counts_.dropped : counts_.unstored);
      continue;
    }
    queue_bytes_ += alert.byte_size();
    queue_.push_back(std::move(alert));
  }
  if (std::exchange(idle_, false) || queue_bytes_ > options_.queue_bytes / 4) task_.Wake();
  lock.Unlock();
  alerts.clear();
}

bool AlertPipeline::Sync() {
  MutexLock lock(queue_mutex_);
  const uint64_t wanted = ++syncs_;
  while (synced_ < wanted && AwaitProgress(lock)) {
  }
  return synced_ >= wanted && all_stored_;
}

bool AlertPipeline::AwaitProgress(MutexLock& lock) {
  task_.Wake();
  if (!stalled_ && !progress_.WaitFor(lock, options_.patience)) stalled_ = true;
  return !stalled_;
}

void AlertPipeline::Flush() { Process(/*flush=*/true); }

bool AlertPipeline::Process(bool flush) {
  const MutexLock turn(process_mutex_);
  MutexLock lock(queue_mutex_);
  std::vector<Alert> alerts = std::exchange(queue_, {});
  const bool any = !alerts.empty();
  queue_bytes_ = 0;
  stalled_ = false;
  if (!flush) idle_ = !any;
  const uint64_t syncs = syncs_;
  const bool awaited = flush || syncs > synced_;
  progress_.NotifyAll();
  lock.Unlock();

  const absl::Time now = clock_();
  const auto pass = std::chrono::steady_clock::now();
  retention_.Advance(now, absl::FromChrono(pass - std::exchange(last_pass_, pass)));
  for (const Alert& alert : alerts) {
    if (alert.scope != 0) continue;
    const bool muted = mutes_->Silence(alert, now);
    if (!muted && groups_.Add(alert, now) && alert.has_event && contexts_) contexts_->Begin(alert);
    ++(muted ? counts_.muted : counts_.grouped);
  }
  // What is new is written at once. Retrying and deleting are done once a second.
  const bool retry = awaited || pass >= next_retry_;
  if (retry) next_retry_ = pass + std::chrono::seconds(1);
  std::erase_if(alerts, [](const Alert& alert) { return !alert.has_event; });
  if (contexts_) contexts_->Follow(now, /*thorough=*/retry);
  // First, so that a finding never names an alert that a crash has lost.
  Store(std::move(alerts), retry);
  std::vector<v1::Finding> due = groups_.TakeDue(now, flush);
  if (any || retry || !due.empty()) Publish(std::move(due));

  lock.Lock();
  synced_ = syncs;
  all_stored_ = unstored_bytes_ == 0 && findings_stored_;
  progress_.NotifyAll();
  return any;
}

void AlertPipeline::Store(std::vector<Alert> alerts, bool retry) {
  constexpr size_t kMaxAlertsPerCommit = 2048;
  const bool failing = unstored_bytes_ > 0;
  for (Alert& alert : alerts) {
    const bool live = alert.scope == 0;
    if (failing && unstored_bytes_ >= options_.unstored_bytes / (live ? 1 : 10)) {
      ++counts_.unstored;
      continue;
    }
    unstored_bytes_ += alert.byte_size();
    shelves_[live ? AlertStore::kLive : AlertStore::kReplayed].unstored.push_back(std::move(alert));
  }
  // A context is not worth memory while the disk fails.
  const auto contexts = contexts_ ? contexts_->TakeParts() : std::vector<ContextPart>();
  if (!retry && (failing || (alerts.empty() && contexts.empty()))) return;

  absl::Status status = retention_.Save();
  if (status.ok()) status = shelves_[AlertStore::kLive].store.Append(contexts);
  uint64_t stored_bytes = 0;
  for (auto& [store, max_bytes, unstored] : shelves_) {
    while (status.ok() && !unstored.empty()) {
      const auto part = std::span(unstored).first(std::min(unstored.size(), kMaxAlertsPerCommit));
      if (status = store.Append(part); !status.ok()) break;
      for (const Alert& alert : part) unstored_bytes_ -= alert.byte_size();
      counts_.stored += part.size();
      unstored.erase(unstored.begin(), unstored.begin() + std::ssize(part));
    }
    if (status.ok()) status = store.Trim(retention_.cutoff(), max_bytes);
    stored_bytes += store.Bytes().value_or(0);
  }
  counts_.stored_bytes = stored_bytes;
  if (!status.ok()) ++counts_.failed_alert_writes;
  alert_outages_.Note(status);
}

void AlertPipeline::Publish(std::vector<v1::Finding> due) {
  counts_.findings += due.size();
  rocksdb::WriteBatch batch;
  groups_.Save(batch);
  absl::Status status = log_->Append(std::move(due), batch);
  findings_stored_ = status.ok();
  if (status.ok()) {
    groups_.Saved();
    uint64_t delivered = log_->last();
    for (const auto& forwarder : forwarders_) delivered = std::min(delivered, forwarder->place());
    status = log_->Trim(retention_.cutoff(), clock_(), delivered);
  }
  if (!status.ok()) ++counts_.failed_finding_writes;
  finding_outages_.Note(status);
}

void AlertPipeline::AddMetrics(MetricPage& page) const {
  page.Family("journal_alert_bytes", "Size of the alerts on disk.")
      .Value(counts_.stored_bytes.load());
  page.Family("journal_alerts_total",
              "Alerts written to disk, or dropped because too many were waiting for it.")
      .Value(counts_.stored.load(), {{"outcome", "written"}})
      .Value(counts_.dropped + counts_.unstored, {{"outcome", "dropped"}});
  page.Family("journal_failed_writes_total", "Failed attempts to store or delete alerts.")
      .Value(counts_.failed_alert_writes.load());
  page.Family("findings_total", "Findings made.").Value(counts_.findings.load());
  page.Family("findings_alerts_total", "Alerts, by whether they reached a finding.")
      .Value(counts_.grouped.load(), {{"outcome", "grouped"}})
      .Value(counts_.muted.load(), {{"outcome", "muted"}})
      .Value(counts_.dropped.load(), {{"outcome", "dropped"}});
  page.Family("findings_failed_writes_total", "Failed attempts to store or delete findings.")
      .Value(counts_.failed_finding_writes.load());
  page.Family("mutes", "Mutes that have not expired.").Value(mutes_->List(clock_()).size());
  for (const auto& forwarder : forwarders_) forwarder->AddMetrics(page);
}

}  // namespace sparsecore
