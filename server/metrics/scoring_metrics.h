#ifndef SPARSECORE_SERVER_METRICS_SCORING_METRICS_H_
#define SPARSECORE_SERVER_METRICS_SCORING_METRICS_H_

#include "server/metrics/metric_page.h"
#include "server/scoring/scoring_worker.h"

namespace sparsecore {

// The state of the parts that scoring uses; docs/operations.md describes it.
void AddScoringMetrics(const ScoringContext& context, MetricPage& page);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_METRICS_SCORING_METRICS_H_
