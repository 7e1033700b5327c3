#ifndef SPARSECORE_SERVER_RPC_REQUEST_BYTES_H_
#define SPARSECORE_SERVER_RPC_REQUEST_BYTES_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "grpcpp/support/byte_buffer.h"

namespace sparsecore {

// A request in one piece, and decompressed. gRPC would inflate all of it before it looked at the
// size, which lets a few megabytes take gigabytes.
class RequestBytes {
 public:
  // Empties `wire`. The result lives as long as this does. ResourceExhausted, as from gRPC itself,
  // if it comes to more than `max_bytes`.
  absl::StatusOr<absl::string_view> Take(grpc::ByteBuffer& wire, size_t max_bytes);

 private:
  grpc::Slice received_;
  std::string inflated_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_RPC_REQUEST_BYTES_H_
