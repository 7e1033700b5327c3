#ifndef SPARSECORE_SERVER_CLI_OUTPUT_TERMINAL_OUTPUT_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_TERMINAL_OUTPUT_H_

#include <cstdint>
#include <string>

#include "engine/events/record.h"
#include "proto/admin.pb.h"
#include "proto/scoring.pb.h"

namespace sparsecore {

// What a terminal gets, with users' text escaped. It is for people, and may change.

// Whole lines.
std::string ToText(const v1::Evaluation& evaluation);
std::string ToText(const v1::GetModelResponse& response);
std::string ToText(const v1::ListModelsResponse& response);
std::string ToText(const v1::Activation& activation);
std::string ToText(const v1::ListActivationsResponse& response);
std::string ToText(const v1::DeleteModelResponse& response);
std::string ToText(const v1::SubmitFeedbackResponse& response);
std::string ToText(const v1::ListFeedbackResponse& response);
std::string ToText(const v1::WithdrawFeedbackResponse& response);
std::string ToText(const v1::Job& job);
std::string ToText(const v1::ListJobsResponse& response);
std::string ToText(const v1::ListAlertsResponse& response);
std::string ToText(const v1::ShadowReport& report);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_TERMINAL_OUTPUT_H_
