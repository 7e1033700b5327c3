#ifndef SPARSECORE_SERVER_STORE_FEEDBACK_STORE_H_
#define SPARSECORE_SERVER_STORE_FEEDBACK_STORE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "proto/learning.pb.h"
#include "server/store/database.h"
#include "server/store/id_set.h"
#include "trainer/data/example.h"

namespace sparsecore {

struct NewFeedback {
  uint64_t identity = 0;  // The same whenever the same feedback is submitted.
  Example example;
  std::string scored_id;
};

// All of a store's feedback. Only `pending` is stored as such: the rest follows from what the live
// version has learnt, so no change of version can leave it out of step.
struct FeedbackStates {
  IdSet pending;
  IdSet learnt;
  IdSet set_aside;
  IdSet awaiting;  // The part of `pending` that the candidate waiting for approval has learnt.
  uint64_t withdrawn = 0;

  v1::FeedbackCounts counts() const;
};

// Labelled events, from their submission until they are withdrawn. Each call that writes is one
// Transaction. Thread-safe.
class FeedbackStore {
 public:
  static constexpr size_t kMaxStored = 2'000'000;

  struct Added {
    std::vector<uint64_t> ids;  // One for each event, in order.
    size_t new_events = 0;
    bool all_learnt = false;  // By the live version.
  };

  struct Withdrawn {
    size_t events = 0;
    std::vector<uint32_t> versions;  // That learnt any of it.
    uint32_t live_version = 0;
  };

  explicit FeedbackStore(Database& database) : database_(database) {}

  // Feedback with a known identity keeps its id. All of it is then pending, unless it is learnt.
  absl::StatusOr<Added> Add(std::span<const NewFeedback> feedback, absl::Time now,
                            const std::string& author = "");

  // Deletes it, from every version's memory too. An id that is already withdrawn is no error.
  absl::StatusOr<Withdrawn> Withdraw(const IdSet& ids);

  absl::StatusOr<FeedbackStates> States() const;

  // These are unset if there is no such feedback, or if it has been withdrawn.
  absl::StatusOr<std::optional<uint64_t>> FindId(uint64_t identity) const;
  absl::StatusOr<std::optional<Example>> FindExample(uint64_t id) const;
  // All but its state.
  absl::StatusOr<std::optional<v1::Feedback>> Describe(uint64_t id) const;

 private:
  Database& database_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_STORE_FEEDBACK_STORE_H_
