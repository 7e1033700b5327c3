#include "server/store/feedback_store.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "server/base/wire_event.h"
#include "server/store/memories.h"
#include "server/store/records.h"
#include "server/store/transaction.h"

namespace sparsecore {
namespace {

std::string IdentityKey(uint64_t identity) {
  return absl::StrFormat("%s%016x", kIdentityPrefix, identity);
}

uint64_t PutFeedback(Transaction& transaction, const NewFeedback& feedback, absl::Time now,
                     const std::string& author) {
  const uint64_t id = ++transaction.head().last_feedback;
  stored::Feedback record;
  *record.mutable_created() = ToTimestamp(now);
  record.set_author(author);
  record.set_identity(feedback.identity);
  record.set_scored_id(feedback.scored_id);
  record.set_example(EncodeExample(feedback.example));
  transaction.Put(NumberedKey(kFeedbackPrefix, id), record.SerializeAsString());
  transaction.Put(IdentityKey(feedback.identity), absl::StrCat(id));
  return id;
}

struct DecodedFeedback {
  stored::Feedback record;
  Example example;
};

absl::StatusOr<std::optional<DecodedFeedback>> FindFeedback(const Database& database, uint64_t id) {
  const std::string key = NumberedKey(kFeedbackPrefix, id);
  SC_ASSIGN_OR_RETURN(auto record, FindMessage<stored::Feedback>(database, key));
  if (!record) return std::nullopt;
  absl::StatusOr<Example> example = DecodeExample(record->example());
  if (!example.ok()) return DamagedRecord(database, key);
  example->feedback_id = id;
  return DecodedFeedback{*std::move(record), *std::move(example)};
}

}  // namespace

v1::FeedbackCounts FeedbackStates::counts() const {
  v1::FeedbackCounts counts;
  counts.set_pending(pending.size());
  counts.set_learnt(learnt.size());
  counts.set_set_aside(set_aside.size());
  return counts;
}

absl::StatusOr<FeedbackStore::Added> FeedbackStore::Add(std::span<const NewFeedback> feedback,
                                                        absl::Time now, const std::string& author) {
  SC_ASSIGN_OR_RETURN(Transaction transaction, Transaction::Begin(database_));
  Head& head = transaction.head();
  Added added;
  absl::flat_hash_map<uint64_t, uint64_t>
      ids;  // By identity: a transaction can't read its own writes.
  for (const NewFeedback& event : feedback) {
    const auto [entry, is_first] = ids.try_emplace(event.identity);
    if (is_first) {
      SC_ASSIGN_OR_RETURN(const std::optional<uint64_t> known, FindId(event.identity));
      entry->second = known ? *known : PutFeedback(transaction, event, now, author);
      if (!known) ++added.new_events;
    }
    added.ids.push_back(entry->second);
  }

  const IdSet submitted(added.ids);
  SC_ASSIGN_OR_RETURN(const IdSet learnt, ReadLearnt(database_, head.live.version()));
  head.feedback = head.feedback | submitted;
  const IdSet unlearnt = submitted - learnt;
  head.pending = head.pending | unlearnt;
  added.all_learnt = unlearnt.empty();
  if (head.feedback.size() > kMaxStored) {
    return absl::FailedPreconditionError(
        absl::StrCat("a store holds at most ", kMaxStored,
                     " events of feedback; `sparsecore feedback withdraw` some that is set aside"));
  }
  SC_RETURN_IF_ERROR(transaction.Commit());
  return added;
}

absl::StatusOr<FeedbackStore::Withdrawn> FeedbackStore::Withdraw(const IdSet& ids) {
  SC_ASSIGN_OR_RETURN(Transaction transaction, Transaction::Begin(database_));
  Head& head = transaction.head();
  for (const uint64_t id : ids) {
    if (id != 0 && id <= head.last_feedback) continue;
    return absl::NotFoundError(absl::StrCat(
        "there is no feedback ", id, ", so none was withdrawn; see `sparsecore feedback list`"));
  }
  const IdSet going = ids & head.feedback;
  for (const uint64_t id : going) {
    const std::string key = NumberedKey(kFeedbackPrefix, id);
    SC_ASSIGN_OR_RETURN(const auto record, ReadMessage<stored::Feedback>(database_, key));
    transaction.Delete(key);
    transaction.Delete(IdentityKey(record.identity()));
  }
  head.feedback = head.feedback - going;
  head.pending = head.pending - going;

  Withdrawn withdrawn = {.events = going.size(), .live_version = head.live.version()};
  SC_ASSIGN_OR_RETURN(auto versions, ReadMessages<v1::ModelVersion>(database_, kVersionPrefix));
  for (v1::ModelVersion& info : versions) {
    SC_ASSIGN_OR_RETURN(const IdSet learnt, ReadLearnt(database_, info.version()));
    if ((learnt & ids).empty()) continue;
    withdrawn.versions.push_back(info.version());
    SC_RETURN_IF_ERROR(PurgeMemory(transaction, going, info));
    info.set_withdrawn_feedback((learnt - head.feedback).size());
    transaction.Put(NumberedKey(kVersionPrefix, info.version()), info.SerializeAsString());
    if (info.version() == head.awaiting && !(learnt & going).empty()) head.awaiting = 0;
  }
  SC_RETURN_IF_ERROR(transaction.Commit());
  return withdrawn;
}

absl::StatusOr<FeedbackStates> FeedbackStore::States() const {
  SC_ASSIGN_OR_RETURN(const Head head, ReadHead(database_));
  SC_ASSIGN_OR_RETURN(const IdSet by_live, ReadLearnt(database_, head.live.version()));
  SC_ASSIGN_OR_RETURN(const IdSet by_awaiting, ReadLearnt(database_, head.awaiting));
  return FeedbackStates{.pending = head.pending,
                        .learnt = head.feedback & by_live,
                        .set_aside = head.feedback - by_live - head.pending,
                        .awaiting = head.pending & by_awaiting,
                        .withdrawn = head.last_feedback - head.feedback.size()};
}

absl::StatusOr<std::optional<uint64_t>> FeedbackStore::FindId(uint64_t identity) const {
  const std::string key = IdentityKey(identity);
  SC_ASSIGN_OR_RETURN(const std::optional<std::string> text, database_.Get(key));
  if (!text) return std::nullopt;
  uint64_t id = 0;
  if (!absl::SimpleAtoi(*text, &id)) return DamagedRecord(database_, key);
  return id;
}

absl::StatusOr<std::optional<Example>> FeedbackStore::FindExample(uint64_t id) const {
  SC_ASSIGN_OR_RETURN(auto found, FindFeedback(database_, id));
  if (!found) return std::nullopt;
  return std::move(found->example);
}

absl::StatusOr<std::optional<v1::Feedback>> FeedbackStore::Describe(uint64_t id) const {
  SC_ASSIGN_OR_RETURN(const auto found, FindFeedback(database_, id));
  if (!found) return std::nullopt;
  const Example& example = found->example;
  v1::Feedback feedback;
  feedback.set_id(id);
  *feedback.mutable_created() = found->record.created();
  feedback.set_label(example.is_attack() ? example.attack : "normal");
  feedback.set_scored_id(found->record.scored_id());
  feedback.set_author(found->record.author());
  feedback.set_has_history(example.history.depth > 0);
  *feedback.mutable_fields() = ToListedFields(example.record);

  return feedback;
}

}  // namespace sparsecore
