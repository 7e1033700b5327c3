#ifndef SPARSECORE_SERVER_LEARNING_SUBMISSION_H_
#define SPARSECORE_SERVER_LEARNING_SUBMISSION_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/events/parser/event_parser.h"
#include "engine/features/history.h"
#include "engine/features/tokenised_event.h"
#include "proto/admin.pb.h"
#include "proto/findings.pb.h"
#include "server/alerts/event_journal.h"
#include "server/store/feedback_store.h"
#include "trainer/data/example.h"

namespace sparsecore {

// The events and findings that other servers keep. Each call may wait for them, and gives nothing
// if none knows the id. Thread-safe.
class RemoteJournal {
 public:
  virtual ~RemoteJournal() = default;

  // With no label. NotFound if the server that scored it no longer has it.
  virtual absl::StatusOr<std::optional<Example>> FindEvent(absl::string_view id) = 0;
  virtual absl::StatusOr<std::optional<v1::Finding>> FindFinding(absl::string_view id) = 0;
  virtual absl::StatusOr<v1::FindingEvents> FindEventsOf(absl::string_view finding_id) = 0;
};

class FindingLog;
class RemoteJournal;

// Turns the events of one SubmitFeedback call into feedback: gives each its label, its history and
// its identity. proto/admin.proto states the rules. Not thread-safe.
class Submission {
 public:
  // Of the labelled events.
  static constexpr size_t kMaxEvents = 100'000;
  static constexpr size_t kMaxBytes = size_t{256} << 20;

  // `settings` are the live model's. With `findings`, a finding's id stands for its events. With
  // `replicas`, an id that is unknown here is looked for there.
  Submission(ParserSettings settings, const EventJournal& journal, const FeedbackStore& store,
             const FindingLog* findings = nullptr, RemoteJournal* replicas = nullptr)
      : settings_(std::move(settings)),
        journal_(journal),
        store_(store),
        findings_(findings),
        replicas_(replicas) {}

  // An error names the event by its position.
  absl::Status Add(const v1::LabelledEvent& labelled);

  // Fails if no event had a label.
  absl::StatusOr<std::vector<NewFeedback>> Finish() &&;

  uint64_t unlabelled() const { return unlabelled_; }
  // Of the attacks that this server scored live with no alert, and that were not known before. Its
  // baselines have followed them.
  std::vector<Signals> TakeMissedAttacks();

 private:
  absl::Status AddWhole(const v1::Event& event, std::optional<std::string> attack);
  absl::Status AddScored(absl::string_view id, const std::optional<std::string>& attack);
  absl::Status AddFinding(absl::string_view id, const std::optional<std::string>& attack);
  absl::StatusOr<Example> FindScored(const std::string& id, const std::string& attack);
  absl::Status Keep(NewFeedback feedback);

  const ParserSettings settings_;
  const EventJournal& journal_;
  const FeedbackStore& store_;
  const FindingLog* const findings_;
  RemoteJournal* const replicas_;

  std::vector<NewFeedback> feedback_;
  std::map<std::string, Signals> missed_attacks_;  // By id.
  size_t bytes_ = 0;
  uint64_t position_ = 0;
  uint64_t unlabelled_ = 0;
  bool has_attacks_ = false;  // Among the whole events, as is the next.
  bool has_benign_ = false;
  absl::flat_hash_map<uint64_t, uint64_t> repeats_;  // By the hash of an event and its label.

  History history_;
  EventParser parser_;
  Record record_;
  Event event_;
  TokenisedEvent tokenised_;
  Snapshot snapshot_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_LEARNING_SUBMISSION_H_
