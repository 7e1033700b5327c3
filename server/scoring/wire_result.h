#ifndef SPARSECORE_SERVER_SCORING_WIRE_RESULT_H_
#define SPARSECORE_SERVER_SCORING_WIRE_RESULT_H_

#include "engine/assessment.h"
#include "engine/explain/explainer.h"
#include "proto/scoring.pb.h"

namespace sparsecore {

// Each sets its own part of `result`.
void FillResult(const Assessment& assessment, const Thresholds& thresholds,
                v1::ScoreResult& result);
void FillResult(const Explanation& explanation, v1::ScoreResult& result);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SCORING_WIRE_RESULT_H_
