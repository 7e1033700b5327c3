#ifndef SPARSECORE_SERVER_REPLICA_REPLICA_REGISTRY_H_
#define SPARSECORE_SERVER_REPLICA_REPLICA_REGISTRY_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "proto/replication.pb.h"
#include "server/learning/submission.h"

namespace sparsecore {

// The replicas that are polling a primary, and the questions that wait for their answers. That is
// how feedback at the primary gets an event that only a replica has. Thread-safe.
class ReplicaRegistry final : public RemoteJournal {
 public:
  // Each keeps one of the port's threads.
  static constexpr size_t kMaxReplicas = 128;

  // A poll has come from `address`. Takes its answers. Unavailable past kMaxReplicas.
  absl::Status Arrive(const v1::PollRequest& poll, const std::string& address);
  // Its poll was broken off.
  void Leave(uint64_t replica);

  // Adds the questions that `replica` has yet to answer, once there are any or `patience` is over.
  void AwaitQuestions(uint64_t replica, absl::Duration patience, v1::PollResponse& response);

  void AddMetrics(uint64_t settings_hash, MetricPage& page);

  absl::StatusOr<std::optional<Example>> FindEvent(absl::string_view id) override;
  absl::StatusOr<std::optional<v1::Finding>> FindFinding(absl::string_view id) override;
  absl::StatusOr<v1::FindingEvents> FindEventsOf(absl::string_view finding_id) override;

 private:
  using Answer = v1::PollRequest::Answer;

  struct Replica {
    std::string address;
    std::chrono::steady_clock::time_point last_poll;
    uint64_t applied = 0;
  };

  struct Question {
    std::string id;
    bool wants_events = false;
    std::set<uint64_t> unanswered;  // Emptied by the first answer that has a subject.
    Answer answer;
  };

  // Asks every replica, since an id does not tell whose disk holds an alert of an earlier run.
  absl::StatusOr<Answer> Ask(absl::string_view id, bool wants_events = false);

  void Forget(uint64_t replica) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ForgetSilent() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Mutex mutex_;
  CondVar asked_;
  CondVar answered_;
  std::map<uint64_t, Replica> replicas_ ABSL_GUARDED_BY(mutex_);
  std::map<uint64_t, Question> questions_ ABSL_GUARDED_BY(mutex_);  // By number.
  // From the time, so that an answer to an earlier process fits no question of this one.
  uint64_t last_question_ ABSL_GUARDED_BY(mutex_) =
      std::chrono::system_clock::now().time_since_epoch().count();
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_REPLICA_REPLICA_REGISTRY_H_
