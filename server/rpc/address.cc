#include "server/rpc/address.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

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

bool IsLoopbackPeer(absl::string_view peer) {
  return absl::StartsWith(peer, "ipv4:127.") || absl::StartsWith(peer, "ipv6:%5B::1%5D:");
}

}  // namespace sparsecore
