#ifndef SPARSECORE_SERVER_SCORING_WIRE_REQUEST_H_
#define SPARSECORE_SERVER_SCORING_WIRE_REQUEST_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "proto/scoring.pb.h"

namespace sparsecore {

// Parsing can take fifty times a request's size in memory, so this first counts its events and
// fields. InvalidArgument if they are past the limits of limits.h, or if it is malformed.
absl::Status ParseScoreRequest(absl::string_view bytes, v1::ScoreRequest& request);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SCORING_WIRE_REQUEST_H_
