#ifndef SPARSECORE_SERVER_CLI_OUTPUT_JSON_OUTPUT_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_JSON_OUTPUT_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/strings/string_view.h"
#include "engine/events/event.h"
#include "proto/admin.pb.h"
#include "proto/scoring.pb.h"
#include "simulator/plant.h"

namespace sparsecore {

// What a pipe gets: each is one line of valid JSON, without the newline. Keys are a promise, and
// docs/cli.md lists them.

std::string EventJson(const Event& event);
std::string ErrorJson(int64_t line, absl::string_view error);

std::string ToJson(const v1::GetModelResponse& response);
std::string ToJson(const v1::ListModelsResponse& response);
std::string ToJson(const v1::Activation& activation);
std::string ToJson(const v1::ListActivationsResponse& response);
std::string ToJson(const v1::DeleteModelResponse& response);
std::string ToJson(const v1::SubmitFeedbackResponse& response);
std::string ToJson(const v1::ListFeedbackResponse& response);
std::string ToJson(const v1::WithdrawFeedbackResponse& response);
std::string ToJson(const v1::Job& job);
std::string ToJson(const v1::ListJobsResponse& response);
std::string ToJson(const v1::ListAlertsResponse& response);
std::string ToJson(const v1::ShadowReport& report);
std::string ToJson(std::span<const AttackInfo> attacks);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_JSON_OUTPUT_H_
