#ifndef SPARSECORE_SERVER_ACCESS_ACCESS_CONTROL_H_
#define SPARSECORE_SERVER_ACCESS_ACCESS_CONTROL_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/access/audit_log.h"
#include "server/access/identities.h"
#include "server/base/metric_page.h"
#include "server/base/periodic_task.h"
#include "server/base/time.h"
#include "server/net/tls_files.h"

namespace sparsecore {

struct AccessOptions {
  TlsOptions tls;
  // With none, loopback has every right and anyone else may score. With any, only they have rights.
  IdentitiesByName identities;
  bool anonymous_scoring = false;  // Even so, let callers with no credentials score.
  std::string audit_log;
};

// What a caller has shown.
struct Credentials {
  std::string address;  // An IP address.
  std::optional<absl::string_view> token;
  std::vector<std::string> certificate_names;  // Of a certificate that TLS has verified.
};

// The token in an `authorization` header. Empty, and so wrong, if that has another scheme.
absl::string_view BearerToken(absl::string_view header);

// Who may do what, whichever way they come in. It has the TLS files, the tokens and the audit log,
// and a thread that looks every second for changes in the first two. Thread-safe.
class AccessControl {
 public:
  static absl::StatusOr<std::unique_ptr<AccessControl>> Open(const AccessOptions& options,
                                                             Clock clock);

  // The start of an audit entry, if the caller has any one of `wanted`. Otherwise Unauthenticated
  // or PermissionDenied, which is audited. It never waits.
  absl::StatusOr<AuditEntry> Admit(const Credentials& shown, absl::string_view action,
                                   Rights wanted) const;

  // The same answer, but nothing is audited.
  bool WouldAdmit(const Credentials& shown, Rights wanted) const;

  AuditLog& audit() const { return *audit_; }
  const TlsFiles* tls() const { return tls_.get(); }  // Null without TLS.

  void AddMetrics(MetricPage& page) const;

 private:
  AccessControl() = default;

  absl::Status Judge(const Credentials& shown, Rights wanted, std::string& who) const;
  void ReloadFiles();

  bool anonymous_scoring_ = false;
  std::unique_ptr<AuditLog> audit_;
  std::unique_ptr<Identities> identities_;
  std::unique_ptr<TlsFiles> tls_;

  PeriodicTask reloader_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_ACCESS_ACCESS_CONTROL_H_
