#ifndef SPARSECORE_SERVER_REPLICA_REPLICA_METRICS_H_
#define SPARSECORE_SERVER_REPLICA_REPLICA_METRICS_H_

#include <memory>

namespace prometheus {
class Collectable;
}  // namespace prometheus

namespace sparsecore {

class Follower;
class ReplicationService;

// A replica's, and a primary's. The argument must outlive the result's use.
std::shared_ptr<prometheus::Collectable> ReplicaMetrics(const Follower& follower);
std::shared_ptr<prometheus::Collectable> PrimaryMetrics(ReplicationService& service);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_REPLICA_REPLICA_METRICS_H_
