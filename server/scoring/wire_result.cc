#include "server/scoring/wire_result.h"

#include <algorithm>

namespace sparsecore {

void FillResult(const Assessment& assessment, const Thresholds& thresholds,
                v1::ScoreResult& result) {
  result.set_score(assessment.score);
  result.set_novelty(assessment.novelty);
  result.set_alert(assessment.Alerts(thresholds));
  result.set_unknown_kind(assessment.kind != Kinship::kKnown);
}

void FillResult(const Explanation& explanation, v1::ScoreResult& result) {
  constexpr size_t kMaxTextBytes = 256;
  result.set_attack(explanation.attack.data(), explanation.attack.size());
  result.set_history_weight(explanation.history_weight);
  for (const auto& [field, text, weight] : explanation.reasons) {
    v1::ScoreResult::Reason& reason = *result.add_reasons();
    reason.set_field(field.data(), std::min(field.size(), kMaxTextBytes));
    reason.set_text(text.data(), std::min(text.size(), kMaxTextBytes));
    reason.set_weight(weight);
  }
}

}  // namespace sparsecore
