#include "engine/scorer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/base/status.h"
#include "engine/detect/behaviour/behaviour_detector.h"
#include "engine/detect/behaviour/process.h"
#include "engine/detect/behaviour/rates.h"
#include "engine/detect/drift.h"
#include "engine/detect/network_detector.h"
#include "engine/detect/novelty_detector.h"
#include "engine/features/value_names.h"

namespace sparsecore {
namespace {

absl::string_view RemarkOn(FieldChange::Kind kind) {
  if (kind == FieldChange::Kind::kRenamed) return "(renamed field)";
  return kind == FieldChange::Kind::kAdded ? "(new field)" : "(missing field)";
}

}  // namespace

std::vector<std::unique_ptr<Detector>> MakeDetectors() {
  std::vector<std::unique_ptr<Detector>> detectors;
  detectors.push_back(std::make_unique<NetworkDetector>());
  detectors.push_back(std::make_unique<NoveltyDetector>());
  for (auto& detector : MakeBehaviourDetectors()) detectors.push_back(std::move(detector));
  return detectors;
}

Scorer::Scorer(std::vector<std::unique_ptr<Detector>> detectors) : event_scores_(detectors.size()) {
  for (std::unique_ptr<Detector>& detector : detectors) stages_.push_back({std::move(detector)});
}

void Scorer::Start(const LoadedModel& model, const Thresholds& thresholds) {
  constexpr size_t kMaxKeptBytes = size_t{16} << 10;
  model_ = &model.model();
  thresholds_ = thresholds;
  pressure_ = StreamPressure(*model_, thresholds);
  for (Stage& stage : stages_) {
    stage.detector->Start(model);
    stage.scores.clear();
  }
  // Free large buffers, or in time every slot would hold one.
  for (Slot& slot : std::span(slots_).first(std::min(size_ + 1, slots_.size()))) {
    if (slot.event.fields.byte_size() > kMaxKeptBytes) std::exchange(slot.event, {});
    if (slot.aligned.fields.byte_size() > kMaxKeptBytes) std::exchange(slot.aligned, {});
    if (slot.values.byte_size() > kMaxKeptBytes) std::exchange(slot.values, {});
  }
  size_ = 0;
}

absl::StatusOr<Scorer::Slot*> Scorer::Parse(const Record& record, SenderHears sender) {
  if (slots_.size() == size_) slots_.emplace_back();
  Slot& slot = slots_[size_];
  SC_RETURN_IF_ERROR(parser_.Parse(record, model_->parser, slot.event, sender));
  tokenised_.Read(slot.event, model_->parser);
  slot.first_reported.reset();
  slot.history = nullptr;
  if (aligner_.Align(*model_, slot.event, tokenised_, slot.aligned, slot.changes)) {
    tokenised_.Read(slot.aligned, model_->parser);
    slot.event.source = slot.aligned.source;
    slot.event.time_micros = slot.aligned.time_micros;
    slot.event.time_has_year = slot.aligned.time_has_year;
  }
  slot.shape = tokenised_.shape();
  return &slot;
}

void Scorer::Accept(const DetectorInput& input) {
  const float pressure = pressure_.Of(input.snapshot.signals.header.stream);
  for (Stage& stage : stages_) {
    PartialScore& score = stage.scores.emplace_back(stage.detector->Add(input));
    if (score.rarity < 1) score.rarity *= pressure;
  }
  ++size_;
}

Detection Scorer::CombineAt(size_t index) {
  for (size_t i = 0; i < stages_.size(); ++i) event_scores_[i] = stages_[i].scores[index];
  return CombineScores(event_scores_, thresholds_);
}

void Scorer::Retract(Slot& slot) {
  if (slot.history == nullptr) return;
  std::exchange(slot.history, nullptr)->entities().Retract(slot.snapshot.signals, slot.scope);
}

absl::Status Scorer::Add(const Record& record, History& history, uint64_t scope,
                         const Envelope& envelope) {
  SC_ASSIGN_OR_RETURN(
      Slot* const slot,
      Parse(record, envelope.sender.empty() ? SenderHears::kErrors : SenderHears::kNothing));
  envelope.Complete(model_->parser, slot->event);
  history.Advance(slot->event, tokenised_, scope, slot->snapshot);
  if (!slot->changes.empty()) {
    envelope.Complete(model_->parser, slot->aligned);
    change_keys_.clear();
    for (const FieldChange& change : slot->changes) change_keys_.push_back(change.key);
    slot->first_reported = history.sightings().NoteChanges(change_keys_, scope);
  }
  const DetectorInput input = {slot->judged(), tokenised_, slot->snapshot, &history, scope};
  Accept(input);
  slot->history = &history;
  slot->scope = scope;
  Follow(input, *slot);
  return absl::OkStatus();
}

// At once and not in Finish(), so that the rest of the batch is judged as it would be in the next
// one.
void Scorer::Follow(const DetectorInput& input, Slot& slot) {
  const Detection so_far = CombineAt(size_ - 1);
  if (so_far.IsNovel(thresholds_) || so_far.odd_behaviour ||
      std::ranges::any_of(event_scores_, &PartialScore::is_in_storm)) {
    return Retract(slot);
  }
  if (so_far.cause != 0) {
    input.history->entities().NoteNearMiss(slot.snapshot.signals, slot.scope, so_far.cause);
  }
  if (so_far.novelty >= kUnusualNovelty && so_far.log_type == LogTypeStatus::kKnown) {
    WatchStreamDrift(input);
  }
  WatchLevelDrift(model_->profile, input);
}

absl::Status Scorer::Add(const Record& record, const Snapshot& snapshot) {
  SC_ASSIGN_OR_RETURN(Slot* const slot, Parse(record, SenderHears::kNothing));
  slot->snapshot = snapshot;
  Accept({slot->judged(), tokenised_, slot->snapshot});
  return absl::OkStatus();
}

absl::StatusOr<std::span<const Detection>> Scorer::Finish() {
  absl::Status status;
  for (Stage& stage : stages_) status.Update(stage.detector->Finish(stage.scores));
  results_.clear();
  for (size_t index = 0; index < size_; ++index) {
    Detection& result = results_.emplace_back(CombineAt(index));
    if (slots_[index].first_reported) result.alert = result.reports_change = true;
    if (result.alert) Retract(slots_[index]);
  }
  if (!status.ok()) return status;
  return results();
}

const Explanation& Scorer::Explain(size_t index) {
  Slot& slot = slots_[index];
  tokenised_.Read(slot.judged(), model_->parser);
  slot.values = NamedValues(slot.judged(), tokenised_);
  evidence_.Reset(tokenised_);
  const DetectorInput input = {slot.judged(), tokenised_, slot.snapshot};
  const absl::string_view attack = GatherEvidence(index, input);
  explanation_.attack = results_[index].alert ? attack : "";
  evidence_.PickReasons(slot.judged(), slot.values, tokenised_, explanation_);
  explanation_.cause = results_[index].odd_behaviour ? results_[index].cause : slot.shape;
  if (results_[index].alert && attack == kNovelAttack) ExplainHistory();
  if (results_[index].odd_behaviour && attack == kNovelAttack) ExplainBehaviour(index, input);
  AddRemarks(index);
  explanation_.gauge = ChooseGauge(input);
  return explanation_;
}

// A measurement that is among the reasons, or else a count.
std::optional<Gauge> Scorer::ChooseGauge(const DetectorInput& input) const {
  const Signals& signals = input.snapshot.signals;
  const std::vector<Measurement>& measurements = tokenised_.outline().measurements;
  const SeriesProfile* const series = SeriesOf(model_->profile, tokenised_.outline(), signals);
  for (const Reason& reason : explanation_.reasons) {
    for (size_t index = 0; series != nullptr && index < measurements.size(); ++index) {
      const Place place = measurements[index].place;
      if (measurements[index].is_missing() ||
          TextAt(place, input.event, tokenised_) != reason.text ||
          (place.origin == Place::Origin::kField &&
           input.event.fields[place.index].name != reason.field)) {
        continue;
      }
      return Gauge{.key = signals.header.series,
                   .index = index,
                   .field = std::string(reason.field),
                   .value = measurements[index].value,
                   .usual_low = series->levels[index].lowest,
                   .usual_high = series->levels[index].highest};
    }
  }
  return BusiestCount(model_->profile, signals);
}

// An event that is novel because of the ones before it must not blame its own harmless words.
void Scorer::ExplainHistory() {
  constexpr float kMost = 0.5F;
  constexpr float kNotable = 0.15F;
  if (explanation_.history_weight < kMost) return;
  std::vector<Reason>& reasons = explanation_.reasons;
  std::erase_if(reasons, [](const Reason& reason) { return reason.weight < kNotable; });
  reasons.resize(std::min(reasons.size(), Explanation::kMaxReasons - 1));
  reasons.insert(reasons.begin(), {"history", "(the event before it)", explanation_.history_weight,
                                   "it follows an unusual event, or comes at an unusual moment"});
}

// The behaviour that is rarest comes first. Novelty keeps half of the weight if it alerts too.
void Scorer::ExplainBehaviour(size_t index, const DetectorInput& input) {
  const Stage* rarest = nullptr;
  for (const Stage& stage : stages_) {
    const float rarity = stage.scores[index].rarity;
    if (rarity > (rarest == nullptr ? thresholds_.rarity : rarest->scores[index].rarity)) continue;
    evidence_.Reset(tokenised_);
    stage.detector->Explain(input, evidence_);
    if (!evidence_.remark) continue;
    remark_ = *std::move(evidence_.remark);
    rarest = &stage;
  }
  if (rarest == nullptr) return;
  explanation_.detector = rarest->detector->name();
  explanation_.cause = rarest->scores[index].cause;

  std::vector<Reason>& reasons = explanation_.reasons;
  const bool shared = results_[index].IsNovel(thresholds_);
  std::erase_if(reasons,
                [&](const Reason& reason) { return !shared || reason.text == remark_.text; });
  reasons.resize(std::min(reasons.size(), Explanation::kMaxReasons - 1));
  float weight = 1;
  for (Reason& reason : reasons) weight -= reason.weight /= 2;
  reasons.insert(reasons.begin(), {remark_.field, remark_.text, weight, remark_.detail});
  explanation_.history_weight = remark_.is_about_history ? weight
                                : shared                 ? explanation_.history_weight / 2
                                                         : 0;
}

// Gives the causes of an alert that are not in the event's values. If it has no other cause, they
// replace the reasons. Otherwise one of them comes last, with no weight.
void Scorer::AddRemarks(size_t index) {
  Assessment rest = results_[index];
  if (!rest.overflowed && !rest.reports_change) return;
  const Slot& slot = slots_[index];
  std::vector<Reason> remarks;
  if (rest.overflowed) remarks.push_back({"score", "(the network overflowed)"});
  for (size_t i = slot.first_reported.value_or(slot.changes.size());
       i < slot.changes.size() && remarks.size() < Explanation::kMaxReasons; ++i) {
    remarks.push_back({slot.changes[i].name, RemarkOn(slot.changes[i].kind)});
  }
  std::vector<Reason>& reasons = explanation_.reasons;
  rest.overflowed = rest.reports_change = false;
  if (rest.Alerts(thresholds_)) {
    reasons.resize(std::min(reasons.size(), Explanation::kMaxReasons - 1));
    reasons.push_back(remarks.front());
    return;
  }
  for (Reason& remark : remarks) remark.weight = 1 / static_cast<float>(remarks.size());
  reasons = std::move(remarks);
  explanation_.history_weight = 0;
}

// A detector that learnt from labels explains known attacks and quiet events. The one that found
// the event most novel explains the rest. Returns the attack's name.
absl::string_view Scorer::GatherEvidence(size_t index, const DetectorInput& input) {
  const bool by_labels = results_[index].known_attack || !results_[index].alert;
  Detector* most_novel = nullptr;
  std::optional<float> most_novelty;
  for (const Stage& stage : stages_) {
    const PartialScore& score = stage.scores[index];
    if (by_labels && score.logit) {
      explanation_.detector = stage.detector->name();
      if (const auto attack = stage.detector->Explain(input, evidence_)) return *attack;
    }
    if (score.novelty > most_novelty) {
      most_novelty = score.novelty;
      most_novel = stage.detector.get();
    }
  }
  if (most_novel == nullptr) return kNovelAttack;
  explanation_.detector = most_novel->name();
  return most_novel->Explain(input, evidence_).value_or(kNovelAttack);
}

}  // namespace sparsecore
