#include "server/http/same_site.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "server/net/address.h"

namespace sparsecore {

namespace {

// Without its port, its brackets or a final dot. Empty if it is malformed.
std::string HostName(absl::string_view authority) {
  absl::StatusOr<Address> address = Address::Parse(authority);
  if (!address.ok()) address = Address::Parse(std::string(authority) + ":0");
  return address.ok() ? absl::AsciiStrToLower(absl::StripSuffix(address->bare_host(), ".")) : "";
}

}  // namespace

SameSite::SameSite(std::vector<std::string> names, const TlsFiles* tls)
    : names_(std::move(names)), tls_(tls) {
  std::array<char, 256> own = {};
  gethostname(own.data(), own.size() - 1);
  names_.insert(names_.end(), {"localhost", own.data()});
  for (std::string& name : names_) name = HostName(name);
}

absl::Status SameSite::Check(const HttpRequest& request) const {
  // Every browser sends one.
  const absl::string_view authority = request.header("host").value_or("localhost");
  const std::string host = HostName(authority);
  if (host.empty() || !(std::ranges::count(names_, host) > 0 || IsLoopback(host) ||
                        host == request.local || (tls_ != nullptr && tls_->Certifies(host)))) {
    return absl::PermissionDeniedError(
        "the Host header does not name this server; if it should, add that name with --http-host");
  }
  // Either scheme will do, since a proxy may have ended TLS.
  std::optional<absl::string_view> origin = request.header("origin");
  if (origin &&
      !((absl::ConsumePrefix(&*origin, "http://") || absl::ConsumePrefix(&*origin, "https://")) &&
        absl::EqualsIgnoreCase(*origin, authority))) {
    return absl::PermissionDeniedError("the request comes from another site's page");
  }
  return absl::OkStatus();
}

}  // namespace sparsecore
