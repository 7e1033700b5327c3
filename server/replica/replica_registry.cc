#include "server/replica/replica_registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "server/alerts/finding_log.h"
#include "server/base/text.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

// A replica polls at least once a second.
constexpr std::chrono::seconds kLongestSilence(5);

}  // namespace

absl::Status ReplicaRegistry::Arrive(const v1::PollRequest& poll, const std::string& address) {
  const MutexLock lock(mutex_);
  ForgetSilent();
  if (!replicas_.contains(poll.replica())) {
    if (replicas_.size() == kMaxReplicas) {
      return absl::UnavailableError(
          absl::StrCat("it already has its limit of ", kMaxReplicas, " replicas"));
    }
    spdlog::info("a replica at {} follows this server", address);
  }
  replicas_[poll.replica()] = {address, std::chrono::steady_clock::now(), poll.applied()};

  for (const Answer& answer : poll.answers()) {
    const auto found = questions_.find(answer.question());
    if (found == questions_.end()) continue;
    Question& question = found->second;
    if (question.unanswered.erase(poll.replica()) > 0 &&
        answer.subject_case() != Answer::SUBJECT_NOT_SET) {
      question.answer = answer;
      question.unanswered.clear();
    }
    answered_.NotifyAll();
  }
  return absl::OkStatus();
}

void ReplicaRegistry::Leave(uint64_t replica) {
  const MutexLock lock(mutex_);
  Forget(replica);
}

void ReplicaRegistry::Forget(uint64_t replica) {
  const auto gone = replicas_.extract(replica);
  if (gone.empty()) return;
  spdlog::info("the replica at {} has gone", gone.mapped().address);
  for (auto& [number, question] : questions_) question.unanswered.erase(replica);
  answered_.NotifyAll();
}

void ReplicaRegistry::ForgetSilent() {
  const auto cutoff = std::chrono::steady_clock::now() - kLongestSilence;
  for (auto next = replicas_.begin(); next != replicas_.end();) {
    const auto& [replica, state] = *next++;
    if (state.last_poll < cutoff) Forget(replica);
  }
}

void ReplicaRegistry::AwaitQuestions(uint64_t replica, absl::Duration patience,
                                     v1::PollResponse& response) {
  MutexLock lock(mutex_);
  do {
    for (const auto& [number, question] : questions_) {
      if (!question.unanswered.contains(replica)) continue;
      v1::PollResponse::Question& sent = *response.add_questions();
      sent.set_number(number);
      sent.set_id(question.id);
      sent.set_wants_events(question.wants_events);
    }
  } while (response.questions().empty() && asked_.WaitFor(lock, std::exchange(patience, {})));
}

void ReplicaRegistry::AddMetrics(uint64_t settings_hash, MetricPage& page) {
  const MutexLock lock(mutex_);
  ForgetSilent();
  const auto behind = [&](const auto& replica) { return replica.second.applied != settings_hash; };
  page.Family("replicas", "Replicas that follow this server.").Value(replicas_.size());
  page.Family("replicas_behind", "Those that lack its model, budget or mutes.")
      .Value(std::ranges::count_if(replicas_, behind));
}

absl::StatusOr<ReplicaRegistry::Answer> ReplicaRegistry::Ask(absl::string_view id,
                                                             bool wants_events) {
  MutexLock lock(mutex_);
  ForgetSilent();
  const uint64_t number = ++last_question_;
  Question& open = questions_[number] = {.id = ValidUtf8(id), .wants_events = wants_events};
  for (const auto& [replica, state] : replicas_) open.unanswered.insert(replica);
  asked_.NotifyAll();
  const auto end = std::chrono::steady_clock::now() + kLongestSilence;
  while (!open.unanswered.empty() && answered_.WaitUntil(lock, end)) {
  }

  Question closed = std::move(questions_.extract(number).mapped());
  if (closed.unanswered.empty()) return std::move(closed.answer);
  return absl::UnavailableError(absl::StrCat("the replica at ",
                                             replicas_[*closed.unanswered.begin()].address,
                                             " may have ", closed.id, " but is silent; try again"));
}

absl::StatusOr<std::optional<Example>> ReplicaRegistry::FindEvent(absl::string_view id) {
  SC_ASSIGN_OR_RETURN(const Answer answer, Ask(id));
  if (answer.has_gone()) return absl::NotFoundError("on its replica, " + answer.gone());
  if (!answer.has_event()) return std::nullopt;
  SC_ASSIGN_OR_RETURN(Example event, DecodeExample(answer.event()));
  return Example{.record = std::move(event.record), .history = std::move(event.history)};
}

absl::StatusOr<std::optional<v1::Finding>> ReplicaRegistry::FindFinding(absl::string_view id) {
  SC_ASSIGN_OR_RETURN(const Answer answer, Ask(FindingLog::TidyId(id)));
  if (!answer.has_finding()) return std::nullopt;
  return answer.finding();
}

absl::StatusOr<v1::FindingEvents> ReplicaRegistry::FindEventsOf(absl::string_view finding_id) {
  SC_ASSIGN_OR_RETURN(const Answer answer, Ask(finding_id, /*wants_events=*/true));
  if (!answer.has_finding_events()) return absl::NotFoundError("no replica has that finding");
  return answer.finding_events();
}

}  // namespace sparsecore
