#ifndef SPARSECORE_SERVER_CLI_OUTPUT_ALERT_OUTPUT_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_ALERT_OUTPUT_H_

#include <string>

#include "proto/admin.pb.h"

namespace sparsecore {

// Stored alerts, and those on which a shadow disagrees, for Report().

std::string ToJson(const v1::ListAlertsResponse& response);
std::string ToText(const v1::ListAlertsResponse& response);
std::string ToJson(const v1::ShadowReport& report);
std::string ToText(const v1::ShadowReport& report);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_ALERT_OUTPUT_H_
