#include "server/role.h"

#include <utility>

#include "absl/strings/string_view.h"
#include "engine/base/status.h"
#include "proto/backup.grpc.pb.h"
#include "server/api/backup_service.h"
#include "server/learning/surveyor.h"
#include "server/replica/follower.h"
#include "server/replica/replica_admin.h"
#include "server/replica/replication_service.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

class PrimaryRole final : public Role {
 public:
  PrimaryRole(const ServerOptions& options, const Dependencies& parts, const AdminContext& admin)
      : guard_(*parts.access),
        surveyor_(admin.learning.database, *parts.jobs, options.learn_normal_for, SteadyNow),
        replication_(admin.learning.registry, *parts.alerts, surveyor_, guard_,
                     admin.learning.clock),
        verdicts_(admin.learning.database),
        context_(Completed(admin)),
        admin_(context_, guard_),
        backups_(options.backups, admin.learning.database, parts.access->audit(),
                 options.registry.clock),
        backup_service_(backups_, guard_) {}

  TrafficSampler& sampler() override { return surveyor_; }
  CallGuard guard() const override { return guard_; }
  const AdminContext& admin() const override { return context_; }
  absl::Status readiness() const override { return absl::OkStatus(); }

  void AddMetrics(MetricPage& page) override {
    replication_.AddMetrics(page);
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
    admin.replicas = &replication_.replicas();
    admin.verdicts = &verdicts_;
    return admin;
  }

  const CallGuard guard_;
  Surveyor surveyor_;
  ReplicationService replication_;
  const VerdictIndex verdicts_;
  const AdminContext context_;
  AdminService admin_;
  BackupKeeper backups_;
  BackupService backup_service_;
};

}  // namespace

std::unique_ptr<Role> MakePrimaryRole(const ServerOptions& options, const Dependencies& parts,
                                      const AdminContext& admin) {
  return std::make_unique<PrimaryRole>(options, parts, admin);
}

namespace {

// A backup of a replica could be taken for the primary's, and has nothing to learn with.
class ReferredBackups final : public v1::Backups::Service {
 public:
  ReferredBackups(CallGuard guard, const PrimaryLink& primary) : guard_(guard), primary_(primary) {}

  grpc::Status CreateBackup(grpc::ServerContext* context,
                            const v1::CreateBackupRequest* /*request*/,
                            v1::Backup* /*response*/) override {
    return Refer(*context, __func__, Rights::kAdmin);
  }
  grpc::Status ListBackups(grpc::ServerContext* context, const v1::ListBackupsRequest* /*request*/,
                           v1::BackupList* /*response*/) override {
    return Refer(*context, __func__, Rights::kRead);
  }
  grpc::Status VerifyBackups(grpc::ServerContext* context,
                             const v1::VerifyBackupsRequest* /*request*/,
                             v1::BackupList* /*response*/) override {
    return Refer(*context, __func__, Rights::kAdmin);
  }

 private:
  grpc::Status Refer(const grpc::ServerContext& context, absl::string_view call, Rights wanted) {
    return guard_.Run(context, call, wanted, [this] { return primary_.referral(); });
  }

  const CallGuard guard_;
  const PrimaryLink& primary_;
};

class ReplicaRole final : public Role {
 public:
  ReplicaRole(const Dependencies& parts, const AdminContext& admin)
      : guard_(*parts.access),
        context_(admin),
        primary_(*parts.primary),
        follower_({primary_, admin.learning.registry, *parts.alerts, admin.journal, sample_,
                   parts.run, admin.learning.clock}),
        admin_(MakeReplicaAdmin(admin, guard_, primary_)),
        backups_(guard_, primary_) {}

  TrafficSampler& sampler() override { return sample_; }
  CallGuard guard() const override { return guard_.RefusingChanges(primary_.referral()); }
  const AdminContext& admin() const override { return context_; }
  absl::Status readiness() const override { return follower_.readiness(); }

  void AddMetrics(MetricPage& page) override { follower_.AddMetrics(page); }

  absl::Status Open(grpc::ServerBuilder& builder) override {
    builder.RegisterService(admin_.get()).RegisterService(&backups_);
    return absl::OkStatus();
  }

  void Start(OnReadiness on_readiness) override { follower_.Start(std::move(on_readiness)); }

  // Feedback that is under way still needs the follower's answers.
  void EndCalls() override {}

  void Stop() override { follower_.Stop(); }

 private:
  const CallGuard guard_;
  const AdminContext context_;
  PrimaryLink& primary_;
  RelayedSample sample_;
  Follower follower_;
  const std::unique_ptr<AdminService> admin_;
  ReferredBackups backups_;
};

}  // namespace

std::unique_ptr<Role> MakeReplicaRole(const ServerOptions& options, const Dependencies& parts,
                                      const AdminContext& admin) {
  spdlog::info("a replica of {}", options.follow->ToString());
  // Not an error, so that a primary and its replicas can share one configuration.
  if (!options.backups.directory.empty()) {
    spdlog::info("a replica takes no backups, so --backup-dir is not used");
  }
  return std::make_unique<ReplicaRole>(parts, admin);
}

}  // namespace sparsecore
