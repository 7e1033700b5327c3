#ifndef SPARSECORE_SERVER_METRICS_PIPELINE_METRICS_H_
#define SPARSECORE_SERVER_METRICS_PIPELINE_METRICS_H_

#include "server/metrics/metric_page.h"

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

// Of the ways in, the ways out and access; docs/pipelines.md and docs/access.md describe them.
void AddPipelineMetrics(const PipelineParts& parts, MetricPage& page);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_METRICS_PIPELINE_METRICS_H_
