#ifndef SPARSECORE_SERVER_METRICS_CLOSE_EXPOSER_H_
#define SPARSECORE_SERVER_METRICS_CLOSE_EXPOSER_H_

#include <memory>

#include "server/rpc/address.h"

namespace prometheus {
class Exposer;
}  // namespace prometheus

namespace sparsecore {

// Destroys an exposer that listens on `address`, without the two seconds that its web server
// otherwise takes to notice.
void CloseExposer(std::unique_ptr<prometheus::Exposer> exposer, const Address& address);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_METRICS_CLOSE_EXPOSER_H_
