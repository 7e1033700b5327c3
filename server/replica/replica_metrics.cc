#include "server/replica/replica_metrics.h"

#include <functional>
#include <utility>
#include <vector>

#include "prometheus/collectable.h"
#include "server/metrics/metric_page.h"
#include "server/replica/follower.h"
#include "server/replica/replication_service.h"

namespace sparsecore {
namespace {

class FilledOnScrape final : public prometheus::Collectable {
 public:
  explicit FilledOnScrape(std::function<void(MetricPage&)> fill) : fill_(std::move(fill)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    MetricPage page;
    fill_(page);
    return std::move(page).Finish();
  }

 private:
  const std::function<void(MetricPage&)> fill_;
};

}  // namespace

std::shared_ptr<prometheus::Collectable> ReplicaMetrics(const Follower& follower) {
  return std::make_shared<FilledOnScrape>([&follower](MetricPage& page) {
    const FollowerStats stats = follower.stats();
    page.Family("replica_connected", "1 if the primary answers.").Value(stats.connected);
    page.Family("replica_current", "1 if it does, and its model, budget and mutes hold here.")
        .Value(stats.current);
    page.Family("replica_primary_version", "The primary's live version, as last heard.")
        .Value(stats.primary_version);
    page.Family("replica_last_contact_timestamp_seconds", "When the primary last answered, or 0.")
        .Value(absl::ToUnixSeconds(stats.last_contact));
    page.Family("replica_sync_failures_total", "Failed attempts to take over what it serves by.")
        .Value(stats.failures);
  });
}

std::shared_ptr<prometheus::Collectable> PrimaryMetrics(ReplicationService& service) {
  return std::make_shared<FilledOnScrape>([&service](MetricPage& page) {
    const Roster::Counts counts = service.CountReplicas();
    page.Family("replicas", "Replicas that follow this server.").Value(counts.connected);
    page.Family("replicas_behind", "Those that lack its model, budget or mutes.")
        .Value(counts.behind);
  });
}

}  // namespace sparsecore
