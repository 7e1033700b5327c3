#include "engine/backend/ascend/card/card_trainer.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>
#include <vector>

#include "engine/backend/ascend/model/bags.h"
#include "engine/base/status.h"

namespace sparsecore::ascend {
namespace {

template <typename ForEach>
TrainingBatch::OwnedBags MakeBags(size_t count, const ForEach& for_each) {
  size_t room = count;
  for_each([&](size_t /*bag*/, int32_t /*id*/, float /*weight*/) { ++room; });
  TrainingBatch::OwnedBags bags = {std::vector<int32_t>(count), std::vector<int32_t>(room),
                                   std::vector<float>(room)};
  Bags<float>{bags.offsets, bags.ids, bags.weights}.Fill(for_each);
  return bags;
}

class CardTrainer final : public DeviceTrainer {
 public:
  CardTrainer(Card& card, const Options& options) : card_(card), options_(options) {}

  ~CardTrainer() override {
    card_.Run([number = number_](Session& session) { return session.EndTraining(number); })
        .IgnoreError();
  }

  absl::Status Load(const Weights& live, const AdamState& state) override {
    layout_ = ParameterLayout::Of(live.shape);
    live_slots_ = live.embedding.slots;
    trained_slots_ = state.weights.embedding.slots;
    trained_rows_ = static_cast<int64_t>(state.weights.embedding.live_rows() + 1);
    const auto live_rows = static_cast<int64_t>(live.embedding.live_rows() + 1);
    SC_RETURN_IF_ERROR(card_.Run([number = number_, layout = layout_, trained_rows = trained_rows_,
                                  live_rows](Session& session) {
      return session.StartTraining(number).Allocate(layout, trained_rows, live_rows);
    }));
    for (const TrainedLinear& linear : layout_.linears) {
      SC_RETURN_IF_ERROR(LoadLinear(linear, live, state));
    }
    for (const auto& [array, member] : kStateArrays) {
      SC_RETURN_IF_ERROR(Write(array, layout_.size, (state.*member).embedding.values));
    }
    return Write(Array::kMaster, layout_.size + std::ssize(state.weights.embedding.values),
                 live.embedding.values);
  }

  absl::Status Forward(Tiles tiles, std::span<float> logits) override {
    SC_ASSIGN_OR_RETURN(
        const std::vector<float> given,
        Ask<std::vector<float>>([batch = MakeBatch(tiles)](DeviceTraining& training) {
          return training.Forward(batch);
        }));
    std::ranges::copy(given, logits.begin());
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Update(std::span<const float> d_logits, float loss_scale,
                              const AdamSteps& steps) override {
    SC_ASSIGN_OR_RETURN(const bool updated,
                        Ask<bool>([slopes = std::vector(d_logits.begin(), d_logits.end()),
                                   loss_scale, steps](DeviceTraining& training) {
                          return training.Update(slopes, loss_scale, steps);
                        }));
    if (updated) card_.CountTrainingStep();
    return updated;
  }

  absl::Status Save(AdamState& state) override {
    for (const auto& [array, member] : kStateArrays) {
      Weights& target = state.*member;
      for (const TrainedLinear& linear : layout_.linears) {
        TrainedLinear::Values values = linear.Blank();
        SC_RETURN_IF_ERROR(Read(array, linear.weights_at, values.weights));
        SC_RETURN_IF_ERROR(Read(array, linear.bias_at, values.bias));
        linear.Write(values, target);
      }
      SC_RETURN_IF_ERROR(Read(array, layout_.size, target.embedding.values));
    }
    return absl::OkStatus();
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::pair<Array, Weights AdamState::*> kStateArrays[] = {
      {Array::kMaster, &AdamState::weights},
      {Array::kMean, &AdamState::mean},
      {Array::kVariance, &AdamState::variance}};

  // A product at a time, so that the host never holds the whole network dense.
  absl::Status LoadLinear(const TrainedLinear& linear, const Weights& live,
                          const AdamState& state) {
    const auto write = [&](Array array, const TrainedLinear::Values& values) {
      SC_RETURN_IF_ERROR(Write(array, linear.weights_at, values.weights));
      return Write(array, linear.bias_at, values.bias);
    };
    for (const auto& [array, member] : kStateArrays) {
      SC_RETURN_IF_ERROR(write(array, linear.Read(state.*member, /*trained=*/true)));
    }
    const TrainedLinear::Values is_trained = linear.MaskOf(state.weights, /*trained=*/true);
    SC_RETURN_IF_ERROR(write(Array::kIsTrained, is_trained));
    SC_RETURN_IF_ERROR(write(Array::kIsLive, linear.MaskOf(live, /*trained=*/false)));
    TrainedLinear::Values frozen = linear.Read(live, /*trained=*/false);
    const auto unless = [](float weight, float trained) { return trained > 0 ? 0 : weight; };
    std::ranges::transform(frozen.weights, is_trained.weights, frozen.weights.begin(), unless);
    std::ranges::transform(frozen.bias, is_trained.bias, frozen.bias.begin(), unless);
    return write(Array::kFrozen, frozen);
  }

  TrainingBatch MakeBatch(Tiles tiles) const {
    constexpr uint32_t kPruned = EmbeddingTable::kPruned;
    const BatchSize size = BatchSize::Of(tiles);
    const BatchShape shape = {size.events, *std::ranges::lower_bound(kTokenCounts, size.tokens)};
    TrainingBatch batch = {
        .shape = shape, .mask = std::vector<Half>(shape.rows()), .rows = {kPruned}};
    WriteMask(tiles, shape, batch.mask.data());

    batch.by_token = MakeBags(shape.rows(), [&](const auto& add) {
      ForEachTriplet(tiles, shape, [&](uint32_t token, const Triplet& triplet) {
        const uint32_t live = live_slots_[triplet.channel];
        const uint32_t trained = trained_slots_[triplet.channel];
        if (live != kPruned) {
          add(token, trained != kPruned ? trained : trained_rows_ + live, triplet.value);
        }
      });
    });

    std::vector<int32_t> place_of(trained_rows_);
    ForEachTriplet(tiles, shape, [&](uint32_t /*token*/, const Triplet& triplet) {
      const uint32_t slot = trained_slots_[triplet.channel];
      if (slot == kPruned || place_of[slot] != 0) return;
      place_of[slot] = static_cast<int32_t>(batch.rows.size());
      batch.rows.push_back(static_cast<int32_t>(slot));
    });
    batch.by_row = MakeBags(batch.rows.size(), [&](const auto& add) {
      ForEachTriplet(tiles, shape, [&](uint32_t token, const Triplet& triplet) {
        const uint32_t slot = trained_slots_[triplet.channel];
        if (slot != kPruned) add(place_of[slot], token, triplet.value);
      });
    });
    return batch;
  }

  absl::Status Write(Array array, int64_t start, std::span<const float> values) {
    return Do([array, start, copy = std::vector(values.begin(), values.end())](
                  DeviceTraining& training) { return training.Write(array, start, copy); });
  }

  absl::Status Read(Array array, int64_t start, std::span<float> values) {
    const auto copy = std::make_shared<std::vector<float>>(values.size());
    SC_RETURN_IF_ERROR(
        Do([=](DeviceTraining& training) { return training.Read(array, start, *copy); }));
    std::ranges::copy(*copy, values.begin());
    return absl::OkStatus();
  }

  template <typename Answer>
  absl::StatusOr<Answer> Ask(std::function<absl::StatusOr<Answer>(DeviceTraining&)> question) {
    const auto answer = std::make_shared<absl::StatusOr<Answer>>();
    SC_RETURN_IF_ERROR(Do([answer, ask = std::move(question)](DeviceTraining& training) {
      *answer = ask(training);
      return answer->status();
    }));
    return std::move(*answer);
  }

  absl::Status Do(std::function<absl::Status(DeviceTraining&)> work) {
    const auto took = std::make_shared<absl::Duration>();
    SC_RETURN_IF_ERROR(card_.Run([number = number_, run = std::move(work), took](Session& session) {
      DeviceTraining* const training = session.FindTraining(number);
      if (training == nullptr) return absl::AbortedError("the card was reset meanwhile");
      const Clock::time_point start = Clock::now();
      absl::Status status = run(*training);
      *took = absl::FromChrono(Clock::now() - start);
      return status;
    }));
    RestAfter(*took);
    return absl::OkStatus();
  }

  // Never for long, since a job can be cancelled only between steps.
  void RestAfter(absl::Duration work) {
    const uint64_t scored = card_.state().events;
    if (std::exchange(scored_, scored) != scored || card_.backlog() > 0) {
      busy_until_ = Clock::now() + std::chrono::seconds(1);
    }
    if (Clock::now() >= busy_until_) return;
    options_.sleep(std::min(work * (1 / options_.training_share - 1), absl::Seconds(1)));
  }

  static inline std::atomic<uint64_t> last_number = 0;

  Card& card_;
  const Options& options_;
  const uint64_t number_ = ++last_number;
  uint64_t scored_ = card_.state().events;
  Clock::time_point busy_until_;
  ParameterLayout layout_;
  SlotMap live_slots_;
  SlotMap trained_slots_;
  int64_t trained_rows_ = 0;
};

}  // namespace

std::unique_ptr<DeviceTrainer> CreateCardTrainer(Card& card, const Options& options) {
  return std::make_unique<CardTrainer>(card, options);
}

}  // namespace sparsecore::ascend
