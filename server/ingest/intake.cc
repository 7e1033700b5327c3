#include "server/ingest/intake.h"

#include <future>
#include <memory>

#include "server/base/text.h"

namespace sparsecore {

absl::Status Intake::Add(const v1::Event& event, Envelope envelope) {
  constexpr size_t kLotEvents = 512;
  constexpr size_t kLotBytes = size_t{1} << 20;
  event.AppendToString(&encoded_);
  sizes_.push_back(event.GetCachedSize());
  envelopes_.push_back(std::move(envelope));
  return sizes_.size() < kLotEvents && encoded_.size() < kLotBytes ? absl::OkStatus() : Finish();
}

void Intake::Reject(absl::string_view error) {
  if (rejected_++ == 0) first_error_ = ValidUtf8(error);
}

absl::Status Intake::Finish() {
  if (envelopes_.empty()) return absl::OkStatus();
  const ScoringContext& scoring = workers_.context();
  request_.events.clear();
  for (absl::string_view rest = encoded_; const size_t size : sizes_) {
    request_.events.push_back(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  const auto done = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> outcome = done->get_future();
  absl::Status status =
      scoring.queue.Submit({.request = &request_,
                            .response = &response_,
                            .sender = ScoreJob::kIntake,
                            .done = [done](const absl::Status& how) { done->set_value(how); },
                            .envelopes = envelopes_},
                           scoring.clock());
  if (status.ok()) {
    workers_.Wake();
    status = outcome.get();
  }
  if (status.ok()) {
    for (const v1::ScoreResult& result : response_.results()) {
      result.has_score() ? void(++scored_) : Reject(result.error());
      if (result.alert()) alerted_ = true;
    }
  }
  encoded_.clear();
  sizes_.clear();
  envelopes_.clear();
  return status;
}

}  // namespace sparsecore
