#include "server/triage/verdicts.h"

#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "engine/base/status.h"
#include "proto/store.pb.h"
#include "server/base/text.h"
#include "server/store/feedback_store.h"
#include "server/store/records.h"
#include "server/store/transaction.h"
#include "trainer/data/example.h"

namespace sparsecore {

v1::AnalystVerdict::State Verdicts::StateOf(const EventId& id) const {
  const auto found = labels_.find(id);
  if (found == labels_.end()) return v1::AnalystVerdict::OPEN;
  return found->second.back().is_attack ? v1::AnalystVerdict::ATTACK : v1::AnalystVerdict::NORMAL;
}

absl::StatusOr<v1::AnalystVerdict> Verdicts::Of(const EventId& id) const {
  v1::AnalystVerdict verdict;
  verdict.set_state(StateOf(id));
  if (verdict.state() == v1::AnalystVerdict::OPEN) return verdict;
  SC_ASSIGN_OR_RETURN(const std::optional<v1::Feedback> feedback,
                      FeedbackStore(*database_).Describe(labels_.at(id).back().feedback));
  if (!feedback) return verdict;  // It has just been withdrawn.
  verdict.set_label(ValidUtf8(feedback->label()));
  verdict.set_author(feedback->author());
  *verdict.mutable_time() = feedback->created();
  return verdict;
}

void Verdicts::AddFeedbackIds(const EventId& id, std::vector<uint64_t>& ids) const {
  const auto found = labels_.find(id);
  if (found == labels_.end()) return;
  for (const Label& label : found->second) ids.push_back(label.feedback);
}

absl::StatusOr<std::shared_ptr<const Verdicts>> VerdictIndex::Now() const {
  const MutexLock lock(mutex_);
  Database& database = *latest_->database_;
  SC_ASSIGN_OR_RETURN(const Head head, ReadHead(database));
  if (head.last_feedback == latest_->last_feedback_ &&
      head.feedback.size() == latest_->stored_feedback_) {
    return latest_;
  }

  const auto now = std::make_shared<Verdicts>(*latest_);
  const auto add = [&](absl::string_view key, absl::string_view value) {
    stored::Feedback record;
    uint64_t feedback = 0;
    if (!record.ParseFromArray(value.data(), static_cast<int>(value.size())) ||
        record.scored_id().empty() ||
        !absl::SimpleAtoi(absl::StripPrefix(key, kFeedbackPrefix), &feedback)) {
      return true;
    }
    const absl::StatusOr<EventId> id = EventId::Parse(record.scored_id());
    const absl::StatusOr<Example> example = DecodeExample(record.example());
    if (id.ok() && example.ok()) now->labels_[*id].push_back({feedback, example->is_attack()});
    return true;
  };
  SC_RETURN_IF_ERROR(database.Walk(NumberedKey(kFeedbackPrefix, now->last_feedback_ + 1),
                                   NumberedKey(kFeedbackPrefix, head.last_feedback + 1),
                                   Database::Order::kRising, add));
  for (auto& [id, labels] : now->labels_) {
    std::erase_if(labels,
                  [&](const auto& label) { return !head.feedback.contains(label.feedback); });
  }
  absl::erase_if(now->labels_, [](const auto& entry) { return entry.second.empty(); });
  now->last_feedback_ = head.last_feedback;
  now->stored_feedback_ = head.feedback.size();
  return latest_ = now;
}

}  // namespace sparsecore
