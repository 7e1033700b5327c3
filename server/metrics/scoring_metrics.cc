#include "server/metrics/scoring_metrics.h"

#include <array>
#include <memory>

#include "engine/model/thresholds.h"

namespace sparsecore {
namespace {

void AddModelMetrics(const LoadedVersion& live, MetricPage& page) {
  const Thresholds thresholds = ThresholdsOf(live.model());
  page.Family("model_version", "The live model's version.").Value(live.info.version());
  page.Family("model_threshold", "The score from which an event alerts.").Value(thresholds.score);
  page.Family("novelty_threshold", "The novelty from which an event alerts.")
      .Value(thresholds.novelty);
  const v1::Sparsity& sparsity = live.info.sparsity();
  page.Family("model_sparsity_ratio", "Share of the live model's weights that is pruned.")
      .Value(sparsity.overall(), {{"part", "overall"}})
      .Value(sparsity.embedding(), {{"part", "embedding"}})
      .Value(sparsity.encoder(), {{"part", "encoder"}})
      .Value(sparsity.head(), {{"part", "head"}});
}

void AddJournalMetrics(const JournalStats& journal, MetricPage& page) {
  page.Family("journal_recent_events", "Events in memory that feedback can name by id.")
      .Value(journal.recent_events);
  page.Family("journal_alert_bytes", "Size of the alerts on disk.").Value(journal.alert_bytes);
  page.Family("journal_alerts_total",
              "Alerts written to disk, or dropped because too many were waiting for it.")
      .Value(journal.alerts_written, {{"outcome", "written"}})
      .Value(journal.alerts_dropped, {{"outcome", "dropped"}});
  page.Family("journal_failed_writes_total", "Failed attempts to store or delete alerts.")
      .Value(journal.failed_writes);
}

void AddShadowMetrics(const ShadowScorer& shadow, MetricPage& page) {
  constexpr std::array<const char*, ShadowCounts::kFates> kOutcomes = {
      "both_quiet", "only_live_alerts", "only_shadow_alerts", "both_alert", "skipped", "failed"};
  const ShadowCounts counts = shadow.totals();
  page.Family("shadow_events_total", "Events sampled for shadow scoring, by what came of them.");
  for (size_t fate = 0; fate < kOutcomes.size(); ++fate) {
    page.Value(counts.events[fate], {{"outcome", kOutcomes[fate]}});
  }
  page.Family("shadow_version", "The shadow version, or 0 if none runs.").Value(shadow.version());
}

}  // namespace

void AddScoringMetrics(const ScoringContext& context, MetricPage& page) {
  page.Family("queue_events", "Events waiting or being scored.").Value(context.queue.events());
  page.Family("sources", "Live sources that have a history.").Value(context.live_history.sources());
  page.Family("drift_ratio",
              "Share of recent events with a novelty over 0.99; about 0.01 if nothing has changed.")
      .Value(context.traffic.Drift());
  page.Family("normal_learning_progress_ratio",
              "How far learning what is normal has got; 1 if it is not under way.")
      .Value(context.sampler.progress());
  AddModelMetrics(*context.model.Pin(), page);
  AddJournalMetrics(context.journal.stats(), page);
  AddShadowMetrics(context.shadow, page);
}

}  // namespace sparsecore
