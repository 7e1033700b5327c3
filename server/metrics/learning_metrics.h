#ifndef SPARSECORE_SERVER_METRICS_LEARNING_METRICS_H_
#define SPARSECORE_SERVER_METRICS_LEARNING_METRICS_H_

#include <memory>

namespace prometheus {
class Collectable;
}  // namespace prometheus

namespace sparsecore {

class JobRunner;
class ModelRegistry;

// The metrics of feedback, jobs and versions; docs/operations.md describes them. They are read from
// `registry` and `jobs` whenever Prometheus asks.
std::shared_ptr<prometheus::Collectable> LearningMetrics(ModelRegistry& registry,
                                                         const JobRunner& jobs);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_METRICS_LEARNING_METRICS_H_
