#ifndef SPARSECORE_SERVER_INGEST_OTLP_JSON_H_
#define SPARSECORE_SERVER_INGEST_OTLP_JSON_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace sparsecore {

// The protobuf encoding of an ExportLogsServiceRequest in OTLP's JSON.
absl::StatusOr<std::string> OtlpFromJson(absl::string_view json);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_INGEST_OTLP_JSON_H_
