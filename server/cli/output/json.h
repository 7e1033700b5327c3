#ifndef SPARSECORE_SERVER_CLI_OUTPUT_JSON_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_JSON_H_

#include "proto/version.pb.h"
#include "server/text/explanation.h"
#include "server/text/json.h"

namespace sparsecore {

// What the files that write JSON share.

Json AsJson(const v1::Evaluation& evaluation);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_JSON_H_
