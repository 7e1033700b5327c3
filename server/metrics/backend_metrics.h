#ifndef SPARSECORE_SERVER_METRICS_BACKEND_METRICS_H_
#define SPARSECORE_SERVER_METRICS_BACKEND_METRICS_H_

#include <memory>

namespace prometheus {
class Collectable;
}  // namespace prometheus

namespace sparsecore {

class Backend;

// The metrics of the back end and its cards; docs/ascend.md describes them. They are read whenever
// Prometheus asks.
std::shared_ptr<prometheus::Collectable> BackendMetrics(const Backend& backend);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_METRICS_BACKEND_METRICS_H_
