#include "server/net/address.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "server/net/subnet.h"

namespace sparsecore {

absl::StatusOr<Address> Address::Parse(absl::string_view text) {
  Address address;
  if (RE2::FullMatch({text.data(), text.size()}, R"(([\w.-]+|\[[\w:.%]+\]):(\d{1,5}))",
                     &address.host, &address.port) &&
      address.port <= 65535) {
    return address;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("'", text, "' is not HOST:PORT; write it like 127.0.0.1:50051 or [::1]:50051"));
}

std::string Address::ToString() const { return absl::StrCat(host, ":", port); }

std::string Address::bare_host() const {
  return std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
}

bool Address::is_loopback() const { return host == "localhost" || IsLoopback(bare_host()); }

absl::Status ListenError(const Address& address, absl::string_view flag) {
  return absl::FailedPreconditionError(
      absl::StrCat("can't listen on ", address.ToString(),
                   ": the port is in use or not allowed, or the address is not this host's; stop "
                   "what holds it, or choose another with ",
                   flag));
}

std::string PeerHost(absl::string_view peer) {
  if (!absl::ConsumePrefix(&peer, "ipv4:") && !absl::ConsumePrefix(&peer, "ipv6:%5B")) return "";
  return std::string(absl::StripSuffix(peer.substr(0, peer.rfind(':')), "%5D"));
}

}  // namespace sparsecore
