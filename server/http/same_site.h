#ifndef SPARSECORE_SERVER_HTTP_SAME_SITE_H_
#define SPARSECORE_SERVER_HTTP_SAME_SITE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/http/http_server.h"
#include "server/net/tls_files.h"

namespace sparsecore {

// Loopback may need no credentials, and any page in a browser on the same host can reach it:
// directly, or by having its own name resolve to this server. The first shows in the Origin header,
// and the second in Host.
class SameSite {
 public:
  // `names` are this server's, beside localhost, its host name, its addresses and those in its
  // certificate. `tls` may be null.
  SameSite(std::vector<std::string> names, const TlsFiles* tls);

  // PermissionDenied if the request is for another host, or from another site's page.
  absl::Status Check(const HttpRequest& request) const;

 private:
  std::vector<std::string> names_;
  const TlsFiles* tls_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_HTTP_SAME_SITE_H_
