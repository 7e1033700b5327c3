#ifndef SPARSECORE_SERVER_SCORING_WIRE_RESULT_H_
#define SPARSECORE_SERVER_SCORING_WIRE_RESULT_H_

#include "engine/assessment.h"
#include "engine/events/event_format.h"
#include "engine/explain/explainer.h"
#include "proto/scoring.pb.h"

namespace sparsecore {

// Each sets its own part of `result`.
void FillResult(const Assessment& assessment, const Thresholds& thresholds,
                v1::ScoreResult& result);
void FillResult(const Explanation& explanation, v1::ScoreResult& result);

// A result's format counts from 1 through formats::kAll.
inline v1::ScoreResult::Format WireFormat(absl::string_view format) {
  return static_cast<v1::ScoreResult::Format>(formats::IndexOf(format) + 1);
}
inline size_t FormatIndex(const v1::ScoreResult& result) {
  return static_cast<size_t>(result.format()) - 1;
}

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_SCORING_WIRE_RESULT_H_
