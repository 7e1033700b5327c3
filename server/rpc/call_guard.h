#ifndef SPARSECORE_SERVER_RPC_CALL_GUARD_H_
#define SPARSECORE_SERVER_RPC_CALL_GUARD_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/base/status.h"
#include "grpcpp/server_context.h"
#include "server/access/audit_log.h"
#include "server/access/identities.h"

namespace sparsecore {

class AccessControl;
struct Credentials;

// Has a call that this process makes to itself judged as that of whoever showed these.
void RelayCredentials(const Credentials& shown, grpc::ClientContext& call);

// The one that the caller has shown, by gRPC or by HTTP.
std::optional<absl::string_view> TokenOf(const grpc::ServerContext& context);

// Every RPC but health and reflection passes through here first. `call` is the RPC's name. A copy
// is as good as the original. Thread-safe.
class CallGuard {
 public:
  // Lets everyone in and records nothing: for whoever could open the store themselves.
  CallGuard() = default;
  explicit CallGuard(const AccessControl& access) : access_(&access) {}

  // The same, but Change() answers an admitted caller with `why`, and runs no handler. `why` must
  // outlive it.
  CallGuard RefusingChanges(const absl::Status& why) const;

  // See AccessControl::Admit().
  absl::StatusOr<AuditEntry> Admit(const grpc::ServerContext& context, absl::string_view call,
                                   Rights wanted) const;

  bool WouldAdmit(const grpc::ServerContext& context, Rights wanted) const;

  // Runs `handler` for a caller with any one of those rights.
  grpc::Status Run(const grpc::ServerContext& context, absl::string_view call, Rights wanted,
                   absl::FunctionRef<absl::Status()> handler) const;

  // The same, and audits the outcome. `handler` says what it is changing in the entry's `detail`.
  grpc::Status Change(const grpc::ServerContext& context, absl::string_view call, Rights wanted,
                      absl::FunctionRef<absl::Status(AuditEntry&)> handler) const;

  // The same two, for a handler that returns an absl::StatusOr of the response.
  template <typename Response, typename Handler>
  grpc::Status Read(const grpc::ServerContext& context, absl::string_view call, Rights wanted,
                    Response* response, Handler handler) const {
    return Run(context, call, wanted, [&] {
      SC_ASSIGN_OR_RETURN(*response, handler());
      return absl::OkStatus();
    });
  }
  template <typename Response, typename Handler>
  grpc::Status Change(const grpc::ServerContext& context, absl::string_view call, Rights wanted,
                      Response* response, Handler handler) const {
    return Change(context, call, wanted, [&](AuditEntry& audit) {
      SC_ASSIGN_OR_RETURN(*response, handler(audit));
      return absl::OkStatus();
    });
  }

 private:
  const AccessControl* access_ = nullptr;
  const absl::Status* refusal_ = nullptr;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_RPC_CALL_GUARD_H_
