#include "engine/backend/auto_backend.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "engine/backend/cpu/cpu_backend.h"
#include "engine/backend/made_up.h"
#include "engine/base/mutex.h"
#include "engine/base/status.h"

namespace sparsecore {
namespace {

class AutoBackend final : public Backend {
 public:
  AutoBackend(absl::StatusOr<std::unique_ptr<Backend>> cards, BatchTimer time)
      : cards_(std::move(cards)),
        time_(std::move(time)),
        choice_(cards_.ok() ? absl::StrCat(cpu_->Describe(), " or ", (*cards_)->Describe(),
                                           ", whichever is faster")
                            : NotOnCards(cards_.status().message())) {}

  std::string Describe() const override {
    const MutexLock lock(mutex_);
    return choice_;
  }

  Devices* devices() const override { return cards_.ok() ? (*cards_)->devices() : nullptr; }

  absl::StatusOr<std::unique_ptr<const LoadedModel>> Load(
      std::shared_ptr<const Model> model) override {
    SC_ASSIGN_OR_RETURN(std::unique_ptr<const LoadedModel> on_cpu, cpu_->Load(model));
    if (!cards_.ok() || !model->has_classifier()) return on_cpu;
    auto on_cards = (*cards_)->Load(model);
    if (!on_cards.ok()) {
      Record(NotOnCards(on_cards.status().message()));
      return on_cpu;
    }

    const uint64_t fallbacks = devices()->fallbacks().device;
    SC_ASSIGN_OR_RETURN(const absl::Duration card_time, TimeOfAnEvent(**on_cards));
    if (devices()->fallbacks().device != fallbacks) {
      // The CPU stands in until the card is back.
      Record(absl::StrCat((*cards_)->Describe(), ", which is out of service and was not timed"));
      return on_cards;
    }
    SC_ASSIGN_OR_RETURN(const absl::Duration cpu_time, TimeOfAnEvent(*on_cpu));
    const std::string times = absl::StrFormat(
        "an event took %.1f us on a card and %.1f us on one core",
        absl::ToDoubleMicroseconds(card_time), absl::ToDoubleMicroseconds(cpu_time));
    if (card_time < cpu_time) {
      Record(absl::StrCat((*cards_)->Describe(), ", not cpu: ", times));
      return on_cards;
    }
    Record(NotOnCards(times));
    return on_cpu;
  }

 private:
  // Under load, so in a batch of the size that it likes.
  absl::StatusOr<absl::Duration> TimeOfAnEvent(const LoadedModel& loaded) const {
    constexpr int kBatchOnCpu = 64;
    const int events = loaded.full_batch() > 0 ? loaded.full_batch() : kBatchOnCpu;
    const std::vector<size_t> lengths(events, loaded.model().features.max_tokens);
    Random random(1);
    SC_ASSIGN_OR_RETURN(
        const absl::Duration time,
        time_(loaded, MadeUpBatch(loaded.model().weights.embedding, lengths, random)));
    return time / events;
  }

  std::string NotOnCards(absl::string_view why) const {
    return absl::StrCat(cpu_->Describe(), ", not ascend: ", why);
  }

  void Record(std::string choice) {
    const MutexLock lock(mutex_);
    choice_ = std::move(choice);
  }

  const std::unique_ptr<Backend> cpu_ = CreateCpuBackend();
  const absl::StatusOr<std::unique_ptr<Backend>> cards_;
  const BatchTimer time_;
  mutable Mutex mutex_;
  std::string choice_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<absl::Duration> TimeBatch(const LoadedModel& model, const TripletTensor& batch) {
  constexpr int kRuns = 3;
  std::vector<float> logits(batch.events());
  absl::Duration best = absl::InfiniteDuration();
  for (int run = 0; run < kRuns; ++run) {
    const auto start = std::chrono::steady_clock::now();
    SC_RETURN_IF_ERROR(model.Run(batch, logits));
    best = std::min(best, absl::FromChrono(std::chrono::steady_clock::now() - start));
  }
  return best;
}

std::unique_ptr<Backend> CreateAutoBackend(absl::StatusOr<std::unique_ptr<Backend>> cards,
                                           BatchTimer time) {
  return std::make_unique<AutoBackend>(std::move(cards), std::move(time));
}

}  // namespace sparsecore
