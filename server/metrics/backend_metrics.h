#ifndef SPARSECORE_SERVER_METRICS_BACKEND_METRICS_H_
#define SPARSECORE_SERVER_METRICS_BACKEND_METRICS_H_

#include "server/metrics/metric_page.h"

namespace sparsecore {

class Backend;

// Of the back end and its cards; docs/ascend.md describes them.
void AddBackendMetrics(const Backend& backend, MetricPage& page);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_METRICS_BACKEND_METRICS_H_
