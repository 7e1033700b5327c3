#include "trainer/step/device_steps.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "engine/backend/made_up.h"
#include "engine/base/status.h"

namespace sparsecore {
namespace {

struct SquaredSizes {
  void Add(const Floats& given, const Floats& expected, const Floats& origin) {
    for (size_t i = 0; i < given.size(); ++i) {
      error += std::pow(given[i] - expected[i], 2);
      whole += std::pow(expected[i] - origin[i], 2);
    }
  }

  double error = 0;
  double whole = 0;
};

// For one tile, which is grouped.
void StepOnCpu(const Tile& tile, std::span<const Target> targets, const LearningRates& rates,
               Optimiser& optimiser, Weights& live) {
  Network network(FastKernels());
  Backpropagate(network, live, tile, targets, 1.0F / static_cast<float>(targets.size()));
  optimiser.BeginStep(rates);
  for (const Slice& slice : optimiser.slices()) {
    network.AddGradient(slice, optimiser.gradient());
    optimiser.Update(slice, AddressesOf({&tile, 1}), live);
  }
}

}  // namespace

void LossScale::NoteStep() {
  if (++good_steps_ % kStepsToGrow == 0) value_ = std::min(2 * value_, kMost);
}

bool LossScale::NoteOverflow() {
  if (value_ <= 1) return false;
  value_ /= 2;
  good_steps_ = 0;
  return true;
}

absl::StatusOr<double> DeviceSteps::Run(std::span<const Tile* const> tiles,
                                        std::span<const Target> targets, const LearningRates& rates,
                                        const Optimiser& optimiser, const Weights& live) {
  if (ahead_ == 0) SC_RETURN_IF_ERROR(device_->Load(live, optimiser.State()));
  std::vector<float> logits(targets.size());
  SC_RETURN_IF_ERROR(device_->Forward(tiles, logits));
  const double loss = ReplaceWithSlopes(logits, targets, 1.0F / static_cast<float>(targets.size()));

  const AdamSteps steps = optimiser.Plan(rates, ++ahead_);
  do {
    SC_ASSIGN_OR_RETURN(const bool updated, device_->Update(logits, scale_.value(), steps));
    if (!updated) continue;
    scale_.NoteStep();
    return loss;
  } while (scale_.NoteOverflow());
  return absl::OutOfRangeError("the network overflows fp16 at any loss scale");
}

absl::Status DeviceSteps::Fetch(Optimiser& optimiser, Weights& live) {
  if (ahead_ == 0) return absl::OkStatus();
  AdamState state = optimiser.State();
  SC_RETURN_IF_ERROR(device_->Save(state));
  optimiser.Resume(std::move(state), std::exchange(ahead_, 0), live);
  return absl::OkStatus();
}

absl::StatusOr<double> DeviceSteps::Check() {
  constexpr int kSteps = 3;
  constexpr Shape kShape = {.channels = 200,
                            .embedding_width = 16,
                            .width = 32,
                            .layers = 2,
                            .heads = 2,
                            .feed_forward = 48,
                            .head_width = 16};
  // With so large an epsilon, an update follows its gradient's size and not only its sign.
  constexpr LearningRates kRates = {
      .embedding = 1e-2F, .matrices = 1e-2F, .weight_decay = 0.1F, .epsilon = 1e-2F};
  Random random(1);
  const Weights start = MadeUpWeights(kShape, 0.8, random);
  Weights on_cpu = start;
  Weights on_card = start;
  Optimiser of_cpu(FastKernels(), start);
  Optimiser of_card(FastKernels(), start);
  std::vector<size_t> lengths(Tile::kMaxEvents);
  std::vector<Target> targets(lengths.size());
  for (int step = 0; step < kSteps; ++step) {
    for (size_t& length : lengths) length = 1 + random.Below(12);
    for (Target& target : targets) target = Target::ForLabel(random.Chance(0.3));
    TripletTensor batch = MadeUpBatch(start.embedding, lengths, random);
    batch.Group();
    StepOnCpu(batch.tiles().front(), targets, kRates, of_cpu, on_cpu);
    SC_RETURN_IF_ERROR(Run(AddressesOf(batch.tiles()), targets, kRates, of_card, on_card).status());
  }
  SC_RETURN_IF_ERROR(Fetch(of_card, on_card));

  const double of_moments =
      RelativeError(of_card.State().mean, of_cpu.State().mean, ZerosLike(start));
  const double of_updates = RelativeError(on_card, on_cpu, start);
  const double error = std::max(of_moments, of_updates);
  if (of_moments <= kCheckTolerance && of_updates <= kCheckTolerance) return error;
  return absl::FailedPreconditionError(
      absl::StrFormat("training on the card differs from the CPU by %.3g%%, where %g%% is allowed",
                      100 * error, 100 * kCheckTolerance));
}

double RelativeError(const Weights& given, const Weights& expected, const Weights& origin) {
  std::vector<SquaredSizes> arrays(2);
  arrays[0].Add(given.embedding.values, expected.embedding.values, origin.embedding.values);
  arrays[1].Add(given.readout, expected.readout, origin.readout);
  for (size_t i = 0; i < given.matrices.size(); ++i) {
    SquaredSizes& sizes = arrays.emplace_back();
    sizes.Add(given.matrices[i].values, expected.matrices[i].values, origin.matrices[i].values);
    sizes.Add(given.matrices[i].bias, expected.matrices[i].bias, origin.matrices[i].bias);
  }
  double largest = 0;
  for (const auto& [error, whole] : arrays) {
    if (std::isnan(error)) return error;
    if (error > 0) largest = std::max(largest, std::sqrt(error / whole));
  }
  return largest;
}

}  // namespace sparsecore
