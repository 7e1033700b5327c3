#ifndef SPARSECORE_SERVER_ROLE_H_
#define SPARSECORE_SERVER_ROLE_H_

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "grpcpp/server_builder.h"
#include "server/api/admin_service.h"
#include "server/base/metric_page.h"
#include "server/dependencies.h"
#include "server/learning/surveyor.h"

namespace sparsecore {

// All that differs between a primary, which makes its models, and a replica, which copies them.
// Scoring is the same in both. The const methods and AddMetrics() are thread-safe.
class Role {
 public:
  using OnReadiness = std::function<void(const absl::Status&)>;

  virtual ~Role() = default;

  virtual TrafficSampler& sampler() = 0;
  // For the services that both have, whose changes only a primary makes.
  virtual CallGuard guard() const = 0;
  virtual const AdminContext& admin() const = 0;
  // Why the server can't score, if it can't.
  virtual absl::Status readiness() const = 0;
  virtual void AddMetrics(MetricPage& page) = 0;

  // The steps of a server's life, in order. The last two also follow a start that failed.

  // Before any traffic. Registers Admin, Backups and whatever else it serves.
  virtual absl::Status Open(grpc::ServerBuilder& builder) = 0;
  // Once every port is open. Tells `on_readiness` of that now, and whenever it changes.
  virtual void Start(OnReadiness on_readiness) = 0;
  // Ends the calls that would hold a shutdown up.
  virtual void EndCalls() = 0;
  // After the last call. It tells `on_readiness` no more.
  virtual void Stop() = 0;
};

// `admin` lacks what only a primary has. All of it, and `parts`, must outlive the role.
std::unique_ptr<Role> MakePrimaryRole(const ServerOptions& options, const Dependencies& parts,
                                      const AdminContext& admin);
std::unique_ptr<Role> MakeReplicaRole(const ServerOptions& options, const Dependencies& parts,
                                      const AdminContext& admin);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ROLE_H_
