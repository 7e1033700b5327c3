#ifndef SPARSECORE_SERVER_NET_SUBNET_H_
#define SPARSECORE_SERVER_NET_SUBNET_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace sparsecore {

// A range of IP addresses. An IPv4 address is the same one when it is mapped into IPv6.
class Subnet {
 public:
  // Reads such as 192.0.2.0/24 or 2001:db8::/32, or one address.
  static absl::StatusOr<Subnet> Parse(const std::string& text);

  // False if `address` is not an IP address.
  bool Contains(const std::string& address) const;

 private:
  std::array<uint8_t, 16> prefix_{};
  int bits_ = 0;
};

bool IsLoopback(const std::string& address);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_NET_SUBNET_H_
