#ifndef SPARSECORE_SERVER_METRICS_EXPOSER_H_
#define SPARSECORE_SERVER_METRICS_EXPOSER_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "server/net/address.h"

namespace prometheus {
class Exposer;
}  // namespace prometheus

namespace sparsecore {

// Says why the server can't score now, if it can't. It is called on the web server's threads.
using Readiness = std::function<absl::Status()>;

// The web server of the metrics. It also answers /ready with 200, or with 503 and the reason, for
// the probes and load balancers that can't call gRPC's health check. `readiness` must outlive it.
absl::StatusOr<std::unique_ptr<prometheus::Exposer>> OpenExposer(const Address& address,
                                                                 Readiness& readiness);

// Destroys an exposer that listens on `address`, without the two seconds that its web server
// otherwise takes to notice.
void CloseExposer(std::unique_ptr<prometheus::Exposer> exposer, const Address& address);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_METRICS_EXPOSER_H_
