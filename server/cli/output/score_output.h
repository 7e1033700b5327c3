#ifndef SPARSECORE_SERVER_CLI_OUTPUT_SCORE_OUTPUT_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_SCORE_OUTPUT_H_

#include <cstdint>
#include <string>

#include "engine/events/record.h"
#include "proto/scoring.pb.h"

namespace sparsecore {

// One event's result, for a pipe and for a terminal. None ends in a newline.

std::string ScoreJson(int64_t line, const v1::ScoreResult& result);

std::string ScoreHeading();
std::string ScoreText(int64_t line, const Record& record, const v1::ScoreResult& result);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_SCORE_OUTPUT_H_
