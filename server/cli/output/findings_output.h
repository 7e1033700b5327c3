#ifndef SPARSECORE_SERVER_CLI_OUTPUT_FINDINGS_OUTPUT_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_FINDINGS_OUTPUT_H_

#include <string>

#include "proto/findings.pb.h"

namespace sparsecore {

// Findings and mutes, for Report().

std::string ToJson(const v1::WatchFindingsResponse& response);
std::string ToText(const v1::WatchFindingsResponse& response);

std::string ToJson(const v1::Mute& mute);
std::string ToText(const v1::Mute& mute);

std::string ToJson(const v1::ListMutesResponse& response);
std::string ToText(const v1::ListMutesResponse& response);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_FINDINGS_OUTPUT_H_
