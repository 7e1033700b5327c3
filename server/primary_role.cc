#include "engine/base/status.h"
#include "server/replica/replication_service.h"
#include "server/role.h"
#include "server/rpc/backup_service.h"
#include "server/survey/surveyor.h"

namespace sparsecore {
namespace {

class PrimaryRole final : public Role {
 public:
  PrimaryRole(const ServerOptions& options, const OpenedParts& parts, const AdminContext& admin)
      : guard_(*parts.access),
        surveyor_(*parts.registry, *parts.jobs, options.learn_normal_for),
        replication_(*parts.registry, *parts.findings, surveyor_, guard_),
        admin_(Completed(admin), guard_),
        backups_(options.backups, parts.registry->database(), parts.access->audit(),
                 options.registry.clock),
        backup_service_(backups_, guard_) {}

  TrafficSampler& sampler() override { return surveyor_; }
  CallGuard guard() const override { return guard_; }
  absl::Status readiness() const override { return absl::OkStatus(); }

  void AddMetrics(MetricPage& page) override {
    const Roster::Counts counts = replication_.CountReplicas();
    page.Family("replicas", "Replicas that follow this server.").Value(counts.connected);
    page.Family("replicas_behind", "Those that lack its model, budget or mutes.")
        .Value(counts.behind);
    backups_.AddMetrics(page);
  }

  absl::Status Open(grpc::ServerBuilder& builder) override {
    SC_RETURN_IF_ERROR(surveyor_.Open());
    builder.RegisterService(&admin_).RegisterService(&backup_service_);
    builder.RegisterService(&replication_);
    return absl::OkStatus();
  }

  void Start(OnReadiness on_readiness) override { on_readiness(readiness()); }

  void EndCalls() override {
    backups_.Stop();
    replication_.EndPolls();
  }

  void Stop() override {}

 private:
  AdminContext Completed(AdminContext admin) {
    admin.surveyor = &surveyor_;
    admin.replicas = &replication_.roster();
    return admin;
  }

  const CallGuard guard_;
  Surveyor surveyor_;
  ReplicationService replication_;
  AdminService admin_;
  BackupKeeper backups_;
  BackupService backup_service_;
};

}  // namespace

std::unique_ptr<Role> MakePrimaryRole(const ServerOptions& options, const OpenedParts& parts,
                                      const AdminContext& admin) {
  return std::make_unique<PrimaryRole>(options, parts, admin);
}

}  // namespace sparsecore
