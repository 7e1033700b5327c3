#include "server/learning/submission.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "engine/base/hash.h"
#include "engine/base/status.h"
#include "engine/events/parser/label.h"
#include "engine/events/record.h"
#include "server/alerts/alert.h"
#include "server/alerts/finding_log.h"
#include "server/alerts/scored_event.h"
#include "server/base/wire_event.h"

namespace sparsecore {
namespace {

// Of the parsed event, so that it is the same from a table and from JSON, in any order of fields.
// Stores hold values made from it: it must not change.
uint64_t ContentHash(const Event& event) {
  uint64_t fields = 0;
  for (size_t index = 0; index < event.fields.size(); ++index) {
    fields += Combine(HashBytes(event.fields[index].name), HashBytes(event.fields[index].value));
  }
  return Combine(fields, HashBytes(event.source), event.time_micros.value_or(0));
}

uint64_t IdentityOf(absl::string_view scored_id, absl::string_view attack) {
  return Combine(HashBytes(scored_id), HashBytes(attack));
}

// Findings outlast their alerts. One's own copy of its event will do then, though it has no
// history. A replica may only be away, and still have the event.
bool HasWholeOriginal(const v1::Finding& finding) {
  return finding.replica().empty() && finding.original().size() < kMaxOriginalBytes &&
         !absl::StrContains(finding.original(), "\uFFFD");
}

}  // namespace

absl::Status Submission::Add(const v1::LabelledEvent& labelled) {
  ++position_;
  const std::optional<std::string> attack = ParseLabel(labelled.label(), settings_.normal_labels);
  absl::Status status;
  if (labelled.label().size() > kMaxLabelBytes) {
    status = absl::InvalidArgumentError(
        absl::StrCat("its label is longer than ", kMaxLabelBytes, " bytes; give a short name"));
  } else if (labelled.has_event()) {
    status = AddWhole(labelled.event(), attack);
  } else if (findings_ != nullptr && FindingLog::IsFindingId(labelled.scored_id())) {
    status = AddFinding(labelled.scored_id(), attack);
  } else if (labelled.has_scored_id()) {
    status = AddScored(labelled.scored_id(), attack);
  } else {
    status = absl::InvalidArgumentError("set its `event` or its `scored_id`");
  }
  if (status.ok()) return status;
  return WithContext(status, absl::StrCat("no feedback was stored, because of event ", position_));
}

absl::Status Submission::AddWhole(const v1::Event& event, std::optional<std::string> attack) {
  ToRecord(event.SerializeAsString(), settings_, record_);
  SC_RETURN_IF_ERROR(parser_.Parse(record_, settings_, event_));
  tokenised_.Read(event_, settings_);
  history_.Advance(event_, tokenised_, 0, snapshot_);
  if (!attack) attack = event_.attack;
  if (!attack) {
    ++unlabelled_;
    return absl::OkStatus();
  }
  (attack->empty() ? has_benign_ : has_attacks_) = true;
  const uint64_t content = Combine(ContentHash(event_), HashBytes(*attack));
  return Keep({.identity = Combine(content, repeats_[content]++),
               .example = {.record = record_, .history = snapshot_, .attack = *std::move(attack)}});
}

absl::Status Submission::AddScored(absl::string_view id, const std::optional<std::string>& attack) {
  if (!attack) return absl::InvalidArgumentError("give it a label: an attack's name, or 'normal'");
  SC_ASSIGN_OR_RETURN(const EventId parsed, EventId::Parse(id));
  NewFeedback feedback = {.scored_id = parsed.ToString()};
  feedback.identity = IdentityOf(feedback.scored_id, *attack);

  // A retry must succeed even when the journal has forgotten the event since.
  SC_ASSIGN_OR_RETURN(const std::optional<uint64_t> known, store_.FindId(feedback.identity));
  SC_ASSIGN_OR_RETURN(std::optional<Example> stored, store_.FindExample(known.value_or(0)));
  if (stored) {
    feedback.example = *std::move(stored);
  } else {
    SC_ASSIGN_OR_RETURN(feedback.example, FindScored(feedback.scored_id, *attack));
    feedback.example.attack = *attack;
  }
  return Keep(std::move(feedback));
}

std::vector<Signals> Submission::TakeMissedAttacks() {
  std::vector<Signals> missed;
  for (auto& [id, signals] : std::exchange(missed_attacks_, {})) {
    missed.push_back(std::move(signals));
  }
  return missed;
}

absl::StatusOr<Example> Submission::FindScored(const std::string& id, const std::string& attack) {
  absl::StatusOr<ScoredEvent> own = journal_.Find(id);
  if (own.ok()) {
    const Signals& signals = own->snapshot.signals;
    if (!attack.empty() && !own->alert && signals.header.is_live != 0) {
      missed_attacks_[id] = signals;
    }
    return Example{std::move(own->record), std::move(own->snapshot)};
  }
  if (replicas_ != nullptr && absl::IsNotFound(own.status())) {
    SC_ASSIGN_OR_RETURN(std::optional<Example> remote, replicas_->FindEvent(id));
    if (remote) return *std::move(remote);
  }
  return own.status();
}

absl::Status Submission::AddFinding(absl::string_view id,
                                    const std::optional<std::string>& attack) {
  absl::StatusOr<v1::Finding> finding = findings_->Find(id);
  if (replicas_ != nullptr && absl::IsNotFound(finding.status())) {
    // It may still be on its way here.
    SC_ASSIGN_OR_RETURN(std::optional<v1::Finding> remote, replicas_->FindFinding(id));
    if (remote) finding = *std::move(remote);
  }
  SC_RETURN_IF_ERROR(finding.status());
  // Those of its events that are still kept will do.
  const size_t before = feedback_.size();
  absl::Status status;
  // The one that stands for it carries its verdict, and a sample may have left that out.
  const std::string& chief = finding->result().id();
  if (!chief.empty() && std::ranges::count(finding->event_ids(), chief) == 0) {
    finding->add_event_ids(chief);
  }
  for (const std::string& event_id : finding->event_ids()) {
    status = AddScored(event_id, attack);
    if (absl::IsNotFound(status) && event_id == chief && HasWholeOriginal(*finding)) {
      Example example = {.attack = attack.value_or("")};
      example.record.Add(kRawLineField, finding->original());
      status = Keep({IdentityOf(chief, example.attack), std::move(example), chief});
    }
    // Without that one, the finding would stay open though its feedback was taken.
    if (!status.ok() && (!absl::IsNotFound(status) || event_id == chief)) return status;
  }
  return feedback_.size() > before ? absl::OkStatus() : status;
}

absl::Status Submission::Keep(NewFeedback feedback) {
  const Example& example = feedback.example;
  bytes_ += example.record.byte_size() + example.record.size() * 2 * sizeof(uint32_t) +
            example.history.fields.size() * sizeof(FieldTrace) +
            example.history.signals.byte_size();
  if (feedback_.size() == kMaxEvents || bytes_ > kMaxBytes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "one submission holds at most ", kMaxEvents, " labelled events in ", kMaxBytes >> 20,
        " MiB; split it, leave some labels out, or use `sparsecore train` for so many"));
  }
  feedback_.push_back(std::move(feedback));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<NewFeedback>> Submission::Finish() && {
  if (feedback_.empty()) {
    return absl::InvalidArgumentError("no event has a label; give an attack's name, or 'normal'");
  }
  // Events of one kind were picked out of their traffic, so their gaps and neighbours never were.
  if (unlabelled_ == 0 && has_attacks_ != has_benign_) {
    for (NewFeedback& feedback : feedback_) {
      if (feedback.scored_id.empty()) feedback.example.history = {};
    }
  }
  return std::move(feedback_);
}

}  // namespace sparsecore
