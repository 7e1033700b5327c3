#include "engine/scorer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/base/status.h"
#include "engine/features/featuriser.h"
#include "engine/model/forward.h"

namespace sparsecore {

void Scorer::Start(const LoadedModel& model) {
  constexpr size_t kMaxKeptBytes = size_t{16} << 10;
  model_ = &model;
  batch_.Reset(model.model().features.channels);
  // Slots keep their buffers, and in time each would keep a huge one.
  for (Slot& slot : std::span(slots_).first(std::min(looks_.size() + 1, slots_.size()))) {
    if (slot.event.fields.byte_size() > kMaxKeptBytes) std::exchange(slot.event, {});
  }
  looks_.clear();
}

absl::StatusOr<Scorer::Slot*> Scorer::Read(const Record& record, SenderHears sender) {
  if (slots_.size() == looks_.size()) slots_.emplace_back();
  Slot& slot = slots_[looks_.size()];
  SC_RETURN_IF_ERROR(parser_.Parse(record, model_->model().parser, slot.event, sender));
  digest_.Read(slot.event);
  return &slot;
}

void Scorer::Accept(const Snapshot& snapshot) {
  const Model& model = model_->model();
  if (model.has_classifier()) Featurise(model.features, digest_, snapshot, batch_);
  looks_.push_back(assessor_.Look(model, digest_, snapshot));
}

absl::Status Scorer::Add(const Record& record, History& history, uint64_t scope,
                         const Envelope& envelope) {
  SC_ASSIGN_OR_RETURN(
      Slot* const slot,
      Read(record, envelope.sender.empty() ? SenderHears::kErrors : SenderHears::kNothing));
  envelope.Complete(model_->model().parser, slot->event);
  history.Advance(slot->event, digest_, scope, slot->snapshot);
  Accept(slot->snapshot);
  Kinship& kind = looks_.back().kind;
  if (kind != Kinship::kKnown && history.Introduce(assessor_.marks(), scope)) kind = Kinship::kNew;
  return absl::OkStatus();
}

absl::Status Scorer::Add(const Record& record, const Snapshot& snapshot) {
  SC_ASSIGN_OR_RETURN(Slot* const slot, Read(record, SenderHears::kNothing));
  slot->snapshot = snapshot;
  Accept(snapshot);
  return absl::OkStatus();
}

absl::StatusOr<std::span<const Assessment>> Scorer::Finish() {
  const Model& model = model_->model();
  logits_.assign(looks_.size(), 0);
  if (model.has_classifier()) SC_RETURN_IF_ERROR(model_->Run(batch_, logits_));
  assessments_.clear();
  for (size_t index = 0; index < looks_.size(); ++index) {
    if (std::isnan(logits_[index])) {
      return absl::InternalError("the model's arithmetic overflowed; activate another version");
    }
    assessments_.push_back(looks_[index].Conclude(model, logits_[index]));
  }
  return assessments_;
}

const Explanation& Scorer::Explain(size_t index) {
  const Slot& slot = slots_[index];
  return explainer_.Explain(model_->model(), slot.event, slot.snapshot, assessments_[index]);
}

}  // namespace sparsecore
