#include "server/scoring/scoring_metrics.h"

#include <string>

#include "server/scoring/batch_scorer.h"

namespace sparsecore {

void ScoringMetrics::CountBatch(const BatchReport& report) {
  const MutexLock lock(mutex_);
  counts_.events += report.scored.size();
  counts_.bad_event += report.bad_events;
  counts_.unknown_kind += report.unknown_kind;
  for (const v1::ScoreResult* result : report.scored) {
    counts_.scores.Observe(result->score());
    counts_.alerts += result->alert() ? 1 : 0;
    counts_.novel_alerts += result->attack() == kNovelAttack ? 1 : 0;

    counts_.truncated += result->truncated() ? 1 : 0;
    counts_.formats.Count(FormatIndex(*result));
  }
  counts_.cpu.features += report.cpu.features;
  counts_.cpu.model += report.cpu.model;
  counts_.cpu.alerts += report.cpu.alerts;
  counts_.features.Observe(absl::ToDoubleSeconds(report.features));
  counts_.model.Observe(absl::ToDoubleSeconds(report.model));
  for (const absl::Duration time : report.queued) {
    counts_.queue.Observe(absl::ToDoubleSeconds(time));
  }
}

void ScoringMetrics::CountRequest(absl::Duration total) {
  const MutexLock lock(mutex_);
  counts_.total.Observe(absl::ToDoubleSeconds(total));
}

void ScoringMetrics::CountFailedRequest(const absl::Status& status) {
  const MutexLock lock(mutex_);
  if (absl::IsInvalidArgument(status) || absl::IsResourceExhausted(status)) {
    ++counts_.bad_request;
  } else if (absl::IsUnavailable(status) || absl::IsUnauthenticated(status) ||
             absl::IsPermissionDenied(status)) {
    ++counts_.refused;
  } else if (absl::IsCancelled(status) || absl::IsDeadlineExceeded(status)) {
    ++counts_.deadline;
  } else {
    ++counts_.internal;
  }
}

void ScoringMetrics::AddMetrics(MetricPage& page) const {
  MutexLock lock(mutex_);
  const Counts counts = counts_;
  lock.Unlock();
  page.Family("events_total", "Events scored.").Value(counts.events);
  page.Family("alerts_total", "Events that alerted.").Value(counts.alerts);
  page.Family("novel_alerts_total", "Alerts like no known attack.").Value(counts.novel_alerts);
  page.Family("unknown_kind_events_total",
              "Live events of a kind of log that the model has never seen.")
      .Value(counts.unknown_kind);
  page.Family("truncated_events_total", "Events scored with part of a value left out.")
      .Value(counts.truncated);
  page.Family("events_by_format_total",
              "Events scored, by how they were read; text is what no parser reads.");
  for (size_t format = 0; format < formats::kAll.size(); ++format) {
    page.Value(counts.formats[format], {{"format", std::string(formats::kAll[format])}});
  }
  page.Family("errors_total",
              "Events that could not be read (bad_event) and requests that failed (other causes).")
      .Value(counts.bad_event, {{"cause", "bad_event"}})
      .Value(counts.bad_request, {{"cause", "bad_request"}})
      .Value(counts.refused, {{"cause", "refused"}})
      .Value(counts.deadline, {{"cause", "deadline"}})
      .Value(counts.internal, {{"cause", "internal"}});
  page.Family("latency_seconds",
              "Time taken by a request (queue, total) or by a batch (features, model).")
      .Value(counts.queue, {{"stage", "queue"}})
      .Value(counts.features, {{"stage", "features"}})
      .Value(counts.model, {{"stage", "model"}})
      .Value(counts.total, {{"stage", "total"}});
  page.Family("scoring_cpu_seconds_total", "Processor time that the workers have taken.")
      .Value(counts.cpu.features, {{"stage", "features"}})
      .Value(counts.cpu.model, {{"stage", "model"}})
      .Value(counts.cpu.alerts, {{"stage", "alerts"}});
  page.Family("score", "Scores given.").Value(counts.scores);
}

}  // namespace sparsecore
