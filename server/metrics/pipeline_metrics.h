#ifndef SPARSECORE_SERVER_METRICS_PIPELINE_METRICS_H_
#define SPARSECORE_SERVER_METRICS_PIPELINE_METRICS_H_

#include <memory>

namespace prometheus {
class Collectable;
}  // namespace prometheus

namespace sparsecore {

class AccessControl;
class Findings;
class FindingsService;
class GrpcPort;
class WaysIn;

struct PipelineParts {
  const GrpcPort& grpc;
  const WaysIn& ways_in;
  const Findings& findings;
  const FindingsService& watchers;
  const AccessControl& access;
};

// The metrics of the ways in, the ways out and access; docs/pipelines.md and docs/access.md
// describe them. They are read from `parts` whenever Prometheus asks.
std::shared_ptr<prometheus::Collectable> PipelineMetrics(const PipelineParts& parts);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_METRICS_PIPELINE_METRICS_H_
