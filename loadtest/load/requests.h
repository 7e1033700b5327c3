#ifndef SPARSECORE_LOADTEST_LOAD_REQUESTS_H_
#define SPARSECORE_LOADTEST_LOAD_REQUESTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/events/parser_settings.h"
#include "grpcpp/support/byte_buffer.h"

namespace sparsecore {

// Score requests, serialised beforehand so that sending one costs little. A run goes round them.
struct Requests {
  // Reads the start of a file, of any kind that `sparsecore score` reads. Bad rows are left out.
  static absl::StatusOr<Requests> Read(const std::string& path, const ParserSettings& settings,
                                       int batch, uint64_t history_scope);

  std::vector<grpc::ByteBuffer> serialised;
  int batch = 0;  // Events in each.
  int64_t bad_rows = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_LOAD_REQUESTS_H_
