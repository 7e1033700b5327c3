#include "server/scoring/batch_scorer.h"

#include <span>

#include "engine/base/status.h"
#include "server/scoring/wire_result.h"
#include "server/text/text.h"

namespace sparsecore {

void BatchScorer::Start(const LoadedVersion& version) {
  version_ = &version;
  scorer_.Start(*version.loaded);
  accepted_.clear();
  explain_.clear();
}

bool BatchScorer::Add(const Record& record, History& history, uint64_t scope,
                      v1::ScoreResult& result, bool explain, const Envelope& envelope) {
  if (const absl::Status status = scorer_.Add(record, history, scope, envelope); !status.ok()) {
    result.set_error(ValidUtf8(status.message()));
    return false;
  }
  result.set_truncated(scorer_.event().truncated);
  result.set_format(WireFormat(scorer_.event().format));
  accepted_.push_back(&result);
  explain_.push_back(explain);
  return true;
}

absl::Status BatchScorer::Finish() {
  if (accepted_.empty()) return absl::OkStatus();
  SC_ASSIGN_OR_RETURN(const std::span<const Assessment> assessments, scorer_.Finish());
  const Thresholds thresholds = ThresholdsOf(version_->model());
  for (size_t index = 0; index < accepted_.size(); ++index) {
    v1::ScoreResult& result = *accepted_[index];
    FillResult(assessments[index], thresholds, result);
    result.set_model_version(version_->info.version());
    if (result.alert() || explain_[index]) FillResult(scorer_.Explain(index), result);
  }
  return absl::OkStatus();
}

}  // namespace sparsecore
