#include "engine/backend/ascend/ascend_backend.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "engine/backend/ascend/card/card.h"
#include "engine/backend/ascend/card/card_trainer.h"
#include "engine/backend/cpu/cpu_backend.h"
#include "engine/base/mutex.h"
#include "engine/base/status.h"

namespace sparsecore::ascend {
namespace {

absl::Status OnCard(int id, const absl::Status& status) {
  return status.ok() ? status : WithContext(status, absl::StrCat("Ascend card ", id));
}

// A card's largest batch takes about a millisecond at most, at a 910B's peak.
BatchShape LimitFor(const DenseModel& model, int64_t most_events) {
  constexpr int64_t kMostMultiplyAdds = 100'000'000'000;
  constexpr int64_t kLeastEvents = Tile::kMaxEvents;
  BatchShape limit = {kLeastEvents, kTokenCounts.back()};
  for (const int64_t events : kEventCounts) {
    if (events > most_events || events * model.MultiplyAdds(limit.tokens) > kMostMultiplyAdds) {
      break;
    }
    limit.events = std::max(events, kLeastEvents);
  }
  return limit;
}

// A copy, since a caller may give up on a card. A tile that is too large for `limit` is left blank,
// and its events are listed.
std::vector<Tile> TilesThatFit(const TripletTensor& batch, const BatchShape& limit,
                               std::vector<size_t>& left_over) {
  std::vector<Tile> tiles;
  size_t first = 0;
  for (const Tile& tile : batch.tiles()) {
    if (BatchShape::For(BatchSize().With(tile), limit)) {
      tiles.push_back(tile);
    } else {
      Tile& blank = tiles.emplace_back();
      for (size_t event = 0; event < tile.events(); ++event) {
        blank.starts.push_back(event + 1);
        left_over.push_back(first + event);
      }
    }
    first += tile.events();
  }
  return tiles;
}

// All the cards, and the choice between them and the CPU.
class Fleet final : public Devices {
 public:
  Fleet(const cann::Library& cann, int count, const Options& options) : options_(options) {
    for (int id = 0; id < count; ++id) {
      cards_.push_back(std::make_unique<Card>(cann, id, options, [this](const DeviceState& state) {
        const MutexLock lock(watcher_mutex_);
        if (watcher_) watcher_(state);
      }));
    }
  }

  absl::Status AwaitAnyCard() {
    std::vector<absl::Status> starts;
    for (const auto& card : cards_) starts.push_back(card->AwaitStart());
    if (std::ranges::any_of(starts, &absl::Status::ok)) return absl::OkStatus();
    return absl::FailedPreconditionError(OnCard(0, starts.front()).message());
  }

  absl::Status Add(const std::shared_ptr<const CardModel>& model) {
    for (const auto& card : cards_) SC_RETURN_IF_ERROR(OnCard(card->state().id, card->Add(model)));
    return absl::OkStatus();
  }

  void Remove(const std::shared_ptr<const CardModel>& model) {
    for (const auto& card : cards_) card->Remove(model);
  }

  absl::Status Score(const CardModel& model, const LoadedModel& on_cpu, const TripletTensor& batch,
                     std::span<float> logits) {
    if (Card* card = LeastBusy(); card != nullptr) {
      std::vector<size_t> left_over;
      if (card->Score(model, TilesThatFit(batch, model.limit, left_over), logits).ok()) {
        return FinishOnCpu(std::move(left_over), on_cpu, batch, logits);
      }
    }
    device_fallbacks_ += logits.size();
    return on_cpu.Run(batch, logits);
  }

  std::vector<DeviceState> states() const override {
    std::vector<DeviceState> all;
    for (const auto& card : cards_) all.push_back(card->state());
    return all;
  }

  CpuFallbacks fallbacks() const override {
    return {device_fallbacks_, overflow_fallbacks_, size_fallbacks_};
  }

  void Watch(Watcher watcher) override {
    const MutexLock lock(watcher_mutex_);
    watcher_ = std::move(watcher);
    for (const DeviceState& state : states()) {
      if (watcher_ && !state.health.ok()) watcher_(state);
    }
  }

  absl::StatusOr<std::unique_ptr<DeviceTrainer>> OpenTrainer() override {
    Card* const card = LeastBusy();
    if (card == nullptr) return absl::UnavailableError("no card is in service");
    return CreateCardTrainer(*card, options_);
  }

  const Options& options() const { return options_; }

 private:
  // Of those in service. Equals take turns.
  Card* LeastBusy() {
    Card* best = nullptr;
    const size_t turn = turn_++;
    for (size_t step = 0; step < cards_.size(); ++step) {
      Card& card = *cards_[(turn + step) % cards_.size()];
      if (card.in_service() && (best == nullptr || card.backlog() < best->backlog())) best = &card;
    }
    return best;
  }

  // Replaces the logits of the `events` that were too large, and of any that overflowed. The others
  // keep the card's, so that no event's score depends on what it was batched with.
  absl::Status FinishOnCpu(std::vector<size_t> events, const LoadedModel& on_cpu,
                           const TripletTensor& batch, std::span<float> logits) {
    const size_t too_large = events.size();
    for (size_t index = 0; index < logits.size(); ++index) {
      if (!std::isfinite(logits[index])) events.push_back(index);
    }
    if (events.empty()) return absl::OkStatus();
    size_fallbacks_ += too_large;
    overflow_fallbacks_ += events.size() - too_large;
    std::vector<float> exact(logits.size());
    SC_RETURN_IF_ERROR(on_cpu.Run(batch, exact));
    for (const size_t index : events) logits[index] = exact[index];
    return absl::OkStatus();
  }

  const Options options_;
  Mutex watcher_mutex_;
  Watcher watcher_ ABSL_GUARDED_BY(watcher_mutex_);
  std::atomic<size_t> turn_ = 0;
  std::atomic<uint64_t> device_fallbacks_ = 0;
  std::atomic<uint64_t> overflow_fallbacks_ = 0;
  std::atomic<uint64_t> size_fallbacks_ = 0;
  std::vector<std::unique_ptr<Card>> cards_;
};

class AscendModel final : public LoadedModel {
 public:
  AscendModel(std::shared_ptr<const Model> source, std::unique_ptr<const LoadedModel> on_cpu,
              std::shared_ptr<const CardModel> on_cards, Fleet& fleet)
      : LoadedModel(std::move(source)),
        on_cpu_(std::move(on_cpu)),
        on_cards_(std::move(on_cards)),
        fleet_(fleet) {}

  ~AscendModel() override { fleet_.Remove(on_cards_); }

  absl::Status Run(const TripletTensor& batch, std::span<float> logits) const override {
    if (batch.channels() != model().weights.shape.channels || batch.events() != logits.size()) {
      return absl::InternalError("the batch was not made for this model");
    }
    return fleet_.Score(*on_cards_, *on_cpu_, batch, logits);
  }

  int full_batch() const override { return static_cast<int>(on_cards_->limit.events); }

 private:
  const std::unique_ptr<const LoadedModel> on_cpu_;
  const std::shared_ptr<const CardModel> on_cards_;
  Fleet& fleet_;
};

class AscendBackend final : public Backend {
 public:
  AscendBackend(std::unique_ptr<Fleet> fleet, std::string cards)
      : fleet_(std::move(fleet)), cards_(std::move(cards)) {}

  std::string Describe() const override {
    std::set<std::string> gathers;
    for (const DeviceState& state : fleet_->states()) gathers.insert(state.gather);
    return absl::StrCat("ascend (", cards_, "; gathering with ",
                        absl::StrJoin(gathers, " and with "), ")");
  }

  Devices* devices() const override { return fleet_.get(); }

  absl::StatusOr<std::unique_ptr<const LoadedModel>> Load(
      std::shared_ptr<const Model> model) override {
    SC_ASSIGN_OR_RETURN(std::unique_ptr<const LoadedModel> on_cpu, cpu_->Load(model));
    if (!model->has_classifier()) return on_cpu;  // It has no network to run.

    auto on_cards = std::make_shared<CardModel>();
    on_cards->dense = DenseModel::From(model->weights);
    on_cards->limit = LimitFor(on_cards->dense, fleet_->options().most_events);
    for (const int64_t tokens : kTokenCounts) {
      SC_ASSIGN_OR_RETURN(on_cards->probes.emplace_back(), Probe::For(*on_cpu, tokens));
    }
    // If one card refuses it, this takes it off the others again.
    auto loaded =
        std::make_unique<const AscendModel>(std::move(model), std::move(on_cpu), on_cards, *fleet_);
    SC_RETURN_IF_ERROR(fleet_->Add(on_cards));
    return loaded;
  }

 private:
  const std::unique_ptr<Backend> cpu_ = CreateCpuBackend(Precision::kFloat);
  const std::unique_ptr<Fleet> fleet_;
  const std::string cards_;  // For people.
};

absl::StatusOr<std::vector<OperatorCheck>> InspectCard(const cann::Library& cann, int id) {
  SC_ASSIGN_OR_RETURN(const auto device, OpenDevice::Open(cann, id));
  const Options options;
  SC_ASSIGN_OR_RETURN(const auto stream,
                      DeviceStream::Open(*device, options.load_timeout, Tile::kMaxEvents));
  Scratch scratch;
  std::vector<OperatorCheck> checks =
      CheckOperators(*stream, scratch, cann::LoadGatherKernel(options.kernel_library));
  stream->Abort();
  return checks;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> CreateBackend(const Options& options) {
  SC_ASSIGN_OR_RETURN(const cann::Library* cann, cann::Library::Get());
  SC_ASSIGN_OR_RETURN(const int count, cann->CountCards());
  if (options.capture_graphs && cann->aclmdlRICaptureBegin == nullptr) {
    return absl::FailedPreconditionError(
        "this CANN can't capture graphs; leave out --capture-graphs");
  }
  auto fleet = std::make_unique<Fleet>(*cann, count, options);
  SC_RETURN_IF_ERROR(fleet->AwaitAnyCard());
  return std::make_unique<AscendBackend>(std::move(fleet),
                                         absl::StrCat(count, " x ", cann->Describe()));
}

absl::StatusOr<Inspection> Inspect() {
  SC_ASSIGN_OR_RETURN(const cann::Library* cann, cann::Library::Get());
  SC_ASSIGN_OR_RETURN(const int count, cann->CountCards());
  Inspection inspection = {.cann = cann->Describe()};
  for (int id = 0; id < count; ++id) {
    const absl::StatusOr<std::vector<OperatorCheck>> checks = InspectCard(*cann, id);
    inspection.cards.push_back(
        checks.value_or(std::vector{OperatorCheck{"open", checks.status()}}));
  }
  return inspection;
}

}  // namespace sparsecore::ascend
