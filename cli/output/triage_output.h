#ifndef SPARSECORE_CLI_OUTPUT_TRIAGE_OUTPUT_H_
#define SPARSECORE_CLI_OUTPUT_TRIAGE_OUTPUT_H_

#include <string>

#include "proto/triage.pb.h"
#include "server/base/json.h"

namespace sparsecore {

// Lists of findings, and one in its context, for Report().
std::string ToJson(const v1::ListFindingsResponse& response);
std::string ToText(const v1::ListFindingsResponse& response);
std::string ToJson(const v1::GetFindingResponse& response);
std::string ToText(const v1::GetFindingResponse& response);

// Null if it is not known.
Json VerdictJson(const v1::AnalystVerdict& verdict);
// Such as "attack (scan) by li".
std::string VerdictText(const v1::AnalystVerdict& verdict);

}  // namespace sparsecore

#endif  // SPARSECORE_CLI_OUTPUT_TRIAGE_OUTPUT_H_
