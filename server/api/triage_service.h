#ifndef SPARSECORE_SERVER_API_TRIAGE_SERVICE_H_
#define SPARSECORE_SERVER_API_TRIAGE_SERVICE_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "proto/triage.grpc.pb.h"
#include "server/api/learning_admin.h"
#include "server/rpc/call_guard.h"
#include "server/scoring/scoring_worker.h"
#include "server/triage/finding_index.h"

namespace sparsecore {

// Calls run on gRPC's thread pool, apart from scoring.
class TriageService final : public v1::Triage::Service {
 public:
  // `referral` is the answer about findings, unless it is OK. `scoring` must outlive it.
  TriageService(const AdminContext& admin, const ScoringContext& scoring, CallGuard guard,
                absl::Status referral)
      : admin_(admin), scoring_(scoring), guard_(guard), referral_(std::move(referral)) {}

  grpc::Status ListFindings(grpc::ServerContext* context, const v1::ListFindingsRequest* request,
                            v1::ListFindingsResponse* response) override;
  grpc::Status GetFinding(grpc::ServerContext* context, const v1::GetFindingRequest* request,
                          v1::GetFindingResponse* response) override;
  grpc::Status GetTraffic(grpc::ServerContext* context, const v1::GetTrafficRequest* request,
                          v1::Traffic* response) override;
  grpc::Status GetCaller(grpc::ServerContext* context, const v1::GetCallerRequest* request,
                         v1::Caller* response) override;

 private:
  absl::StatusOr<v1::GetFindingResponse> Describe(const std::string& id) const;

  const AdminContext admin_;
  const ScoringContext& scoring_;
  const CallGuard guard_;
  const absl::Status referral_;
  FindingIndex index_{admin_.findings};
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_API_TRIAGE_SERVICE_H_
