#ifndef SPARSECORE_SERVER_CLI_OUTPUT_JSON_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_JSON_H_

#include <string>

#include "nlohmann/json.hpp"
#include "proto/scoring.pb.h"
#include "proto/version.pb.h"

namespace sparsecore {

// What the files that write JSON share.

using Json = nlohmann::ordered_json;

// One line. Bytes that are not UTF-8 become U+FFFD.
std::string Dump(const Json& json);

// With the digits that a score of that value is printed with, so that the two compare truly.
Json AsScoreJson(float value);

Json AsJson(const v1::Evaluation& evaluation);

// The keys `attack`, `reasons` and `history_weight`.
Json ExplanationJson(const v1::ScoreResult& result);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_JSON_H_
