#include "engine/scorer.h"

#include <cmath>

#include "engine/base/status.h"
#include "engine/features/featuriser.h"
#include "engine/model/forward.h"

namespace sparsecore {

void Scorer::Start(const LoadedModel& model) {
  model_ = &model;
  batch_.Reset(model.model().features.channels);
}

absl::Status Scorer::Read(const Record& record) {
  SC_RETURN_IF_ERROR(parser_.Parse(record, model_->model().parser, event_));
  digest_.Read(event_);
  return absl::OkStatus();
}

absl::Status Scorer::Add(const Record& record, History& history, uint64_t scope) {
  SC_RETURN_IF_ERROR(Read(record));
  history.Advance(event_, digest_, scope, snapshot_);
  Featurise(model_->model().features, digest_, snapshot_, batch_);
  return absl::OkStatus();
}

absl::Status Scorer::Add(const Record& record, const Snapshot& snapshot) {
  SC_RETURN_IF_ERROR(Read(record));
  Featurise(model_->model().features, digest_, snapshot, batch_);
  return absl::OkStatus();
}

absl::StatusOr<std::span<const float>> Scorer::Finish() {
  batch_.Group();
  scores_.resize(batch_.events());
  SC_RETURN_IF_ERROR(model_->Run(batch_, scores_));
  for (float& score : scores_) {
    if (std::isnan(score)) {
      return absl::InternalError("the model's arithmetic overflowed; activate another version");
    }
    score = Sigmoid(score);
  }
  return scores_;
}

}  // namespace sparsecore
