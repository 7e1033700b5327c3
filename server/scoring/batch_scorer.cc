#include "server/scoring/batch_scorer.h"

#include <algorithm>
#include <span>

#include "engine/base/status.h"
#include "server/base/text.h"

namespace sparsecore {

void FillResult(const Detection& detection, v1::ScoreResult& result) {
  // A model that knows no attacks gives the novelty as the score too.
  result.set_score(detection.score == detection.novelty ? detection.shown_novelty
                                                        : detection.score);
  result.set_novelty(detection.shown_novelty);
  result.set_alert(detection.alert);
  if (detection.odd_behaviour) result.set_rarity(detection.rarity);
  result.set_unknown_kind(detection.log_type != LogTypeStatus::kKnown);
}

void FillResult(const Explanation& explanation, v1::ScoreResult& result) {
  constexpr size_t kMaxTextBytes = 256;
  // A reused result keeps its strings' memory this way. The setters would allocate a copy first.
  const auto put = [](absl::string_view text, size_t most, std::string* to) {
    to->assign(text.data(), std::min(text.size(), most));
  };
  put(explanation.attack, std::string::npos, result.mutable_attack());
  put(explanation.detector, std::string::npos, result.mutable_detector());
  result.set_history_weight(explanation.history_weight);
  for (const auto& [field, text, weight, detail] : explanation.reasons) {
    v1::ScoreResult::Reason& reason = *result.add_reasons();
    put(field, kMaxTextBytes, reason.mutable_field());
    put(text, kMaxTextBytes, reason.mutable_text());
    reason.set_weight(weight);
    if (!detail.empty()) put(detail, 2 * kMaxTextBytes, reason.mutable_detail());
  }
}

void BatchScorer::Start(const LoadedVersion& version) {
  version_ = &version;
  scorer_.Start(*version.loaded, version.thresholds);
  accepted_.clear();
  explain_.clear();
}

bool BatchScorer::Add(const Record& record, History& history, uint64_t scope,
                      v1::ScoreResult& result, bool explain, const Envelope& envelope) {
  if (const absl::Status status = scorer_.Add(record, history, scope, envelope); !status.ok()) {
    result.set_error(ValidUtf8(status.message()));
    return false;
  }
  const Event& event = scorer_.event(accepted_.size());
  result.set_truncated(event.truncated);
  result.set_format(WireFormat(event.format));
  accepted_.push_back(&result);
  explain_.push_back(explain);
  return true;
}

absl::Status BatchScorer::Finish() {
  SC_RETURN_IF_ERROR(Score());
  Explain();
  return absl::OkStatus();
}

absl::Status BatchScorer::Score() {
  if (accepted_.empty()) return absl::OkStatus();
  SC_ASSIGN_OR_RETURN(const std::span<const Detection> detections, scorer_.Finish());
  for (size_t index = 0; index < accepted_.size(); ++index) {
    FillResult(detections[index], *accepted_[index]);
    accepted_[index]->set_model_version(version_->info.version());
  }
  return absl::OkStatus();
}

void BatchScorer::Explain() {
  causes_.resize(accepted_.size());
  gauges_.resize(accepted_.size());
  for (size_t index = 0; index < accepted_.size(); ++index) {
    if (!accepted_[index]->alert() && !explain_[index]) continue;
    const Explanation& explanation = scorer_.Explain(index);
    FillResult(explanation, *accepted_[index]);
    causes_[index] = explanation.cause;
    gauges_[index] = explanation.gauge;
  }
}

}  // namespace sparsecore
