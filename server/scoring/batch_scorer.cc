#include "server/scoring/batch_scorer.h"

#include <span>

#include "engine/base/status.h"
#include "server/text/text.h"

namespace sparsecore {

void BatchScorer::Start(const LoadedVersion& version) {
  version_ = &version;
  scorer_.Start(*version.loaded);
  accepted_.clear();
}

bool BatchScorer::Add(const Record& record, History& history, uint64_t scope,
                      v1::ScoreResult& result) {
  if (const absl::Status status = scorer_.Add(record, history, scope); !status.ok()) {
    result.set_error(ValidUtf8(status.message()));
    return false;
  }
  result.set_truncated(scorer_.event().truncated);
  accepted_.push_back(&result);
  return true;
}

absl::Status BatchScorer::Finish() {
  if (accepted_.empty()) return absl::OkStatus();
  SC_ASSIGN_OR_RETURN(const std::span<const float> scores, scorer_.Finish());
  for (size_t index = 0; index < accepted_.size(); ++index) {
    v1::ScoreResult& result = *accepted_[index];
    result.set_score(scores[index]);
    result.set_alert(scores[index] >= version_->model().threshold);
    result.set_model_version(version_->info.version());
  }
  return absl::OkStatus();
}

}  // namespace sparsecore
