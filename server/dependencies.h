#ifndef SPARSECORE_SERVER_DEPENDENCIES_H_
#define SPARSECORE_SERVER_DEPENDENCIES_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "server/http/http_server.h"
#include "server/net/connection_gate.h"
#include "server/replica/primary_link.h"
#include "server/server.h"
#include "server/store/store_watch.h"

namespace sparsecore {

// What has to be opened before a server can be put together. Each may use those above it.
struct Dependencies {
  // Leaves the registry with a live model, which may be the blank one.
  static absl::StatusOr<Dependencies> Open(const ServerOptions& options);

  uint64_t run = 0;  // Drawn at random. It is in the ids of this process's events and findings.
  std::unique_ptr<AccessControl> access;
  std::unique_ptr<PrimaryLink> primary;  // Null if the server is a primary itself.
  StoreAndRegistry store;
  std::unique_ptr<StoreWatch> store_watch;
  std::unique_ptr<ConnectionGate> gate;  // Until gRPC's port takes it.
  std::unique_ptr<HttpServer> metrics;
  std::unique_ptr<RecentTraffic> recent = std::make_unique<RecentTraffic>();
  std::unique_ptr<JobRunner> jobs;
  std::unique_ptr<AlertPipeline> alerts;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_DEPENDENCIES_H_
