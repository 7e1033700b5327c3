#include "server/alerts/event_journal.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "server/alerts/alert_pipeline.h"
#include "server/alerts/alert_store.h"
#include "server/alerts/context_keeper.h"

namespace sparsecore {

namespace {

// `recent` is null if there is no server.
absl::string_view WhyGone(const EventId& id, const EventRing* recent) {
  if (recent == nullptr) {
    return "a store holds only alerts, within its server's --alert-days and --alert-megabytes, and "
           "other recent events are in the running server's memory (use --server)";
  }
  if (id.run != recent->run()) {
    return "it was scored before a restart or by another server, such as a replica that is not "
           "connected now, and only alerts outlast a restart, within --alert-days and "
           "--alert-megabytes";
  }
  return "newer events have taken its place in memory (--recent-megabytes), and only alerts are "
         "kept on disk, within --alert-days and --alert-megabytes";
}

}  // namespace

EventJournal::EventJournal(Database& database, AlertPipeline& pipeline, size_t recent_bytes,
                           uint64_t run)
    : database_(database),
      pipeline_(&pipeline),
      recent_(std::make_shared<EventRing>(recent_bytes, run)),
      replayed_(std::in_place, recent_bytes, run, kFirstReplayedSequence) {
  pipeline.TakeContextFrom(recent_);
}

absl::StatusOr<ScoredEvent> EventJournal::Find(absl::string_view id) const {
  SC_ASSIGN_OR_RETURN(const EventId parsed, EventId::Parse(id));
  const bool replayed = parsed.sequence >= kFirstReplayedSequence;
  if (recent_) {
    if (std::optional<ScoredEvent> event = (replayed ? *replayed_ : *recent_).Find(parsed)) {
      return *std::move(event);
    }
    if (parsed.run == recent_->run()) pipeline_->Sync();
  }
  const AlertStore store(database_, replayed ? AlertStore::kReplayed : AlertStore::kLive);
  SC_ASSIGN_OR_RETURN(std::optional<Alert> alert, store.Find(parsed));
  if (alert) {
    return ScoredEvent{.id = parsed.ToString(),
                       .record = std::move(alert->record),
                       .snapshot = std::move(alert->snapshot),
                       .score = alert->result.score(),
                       .alert = true,
                       .model_version = alert->result.model_version(),
                       .time = parsed.time()};
  }

  return absl::NotFoundError(absl::StrCat(
      "the event ", parsed.ToString(), " of ",
      absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", parsed.time(), absl::UTCTimeZone()),
      " is not kept: ", WhyGone(parsed, recent_.get()), "; send the event itself instead"));
}

absl::StatusOr<Alert> EventJournal::FindAlert(absl::string_view id) const {
  SC_ASSIGN_OR_RETURN(const EventId parsed, EventId::Parse(id));
  if (pipeline_ != nullptr) pipeline_->Sync();
  for (const AlertStore::Traffic traffic : {AlertStore::kLive, AlertStore::kReplayed}) {
    SC_ASSIGN_OR_RETURN(std::optional<Alert> alert, AlertStore(database_, traffic).Find(parsed));
    if (alert) return *std::move(alert);
  }
  return absl::NotFoundError(absl::StrCat("this store has no alert ", parsed.ToString(),
                                          ": the event did not alert, is another server's, or is "
                                          "past --alert-days or --alert-megabytes"));
}

absl::StatusOr<AlertPage> EventJournal::ListAlerts(const AlertQuery& query) const {
  if (pipeline_ != nullptr) pipeline_->Sync();
  return AlertStore::List(database_, query);
}

absl::StatusOr<v1::FindingEvents> EventJournal::EventsOf(const v1::Finding& finding) const {
  constexpr int kMostAlerts = 20;
  if (pipeline_ != nullptr) pipeline_->Sync();
  const AlertStore store(database_);
  v1::FindingEvents events;
  for (const std::string& text : finding.event_ids()) {
    if (events.alerts_size() == kMostAlerts) break;
    SC_ASSIGN_OR_RETURN(const EventId id, EventId::Parse(text));
    SC_ASSIGN_OR_RETURN(const std::optional<Alert> alert, store.Find(id));
    if (alert) *events.add_alerts() = Shown(id, alert->record, /*alert=*/true, kMaxOriginalBytes);
  }
  SC_RETURN_IF_ERROR(ReadContext(store, finding, *events.mutable_context()));
  return events;
}

void EventJournal::AddMetrics(MetricPage& page) const {
  page.Family("journal_recent_events", "Events in memory that feedback can name by id.")
      .Value(recent_ ? recent_->size() + replayed_->size() : 0);
}

}  // namespace sparsecore
