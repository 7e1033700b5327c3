#ifndef SPARSECORE_SERVER_METRICS_LEARNING_METRICS_H_
#define SPARSECORE_SERVER_METRICS_LEARNING_METRICS_H_

#include "server/metrics/metric_page.h"

namespace sparsecore {

class JobRunner;
class ModelRegistry;

// Of feedback, jobs and versions; docs/operations.md describes them.
void AddLearningMetrics(ModelRegistry& registry, const JobRunner& jobs, MetricPage& page);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_METRICS_LEARNING_METRICS_H_
