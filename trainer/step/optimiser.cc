#include "trainer/step/optimiser.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {
namespace {

constexpr float kMeanDecay = 0.9F;
// (1 - kMeanDecay) squared: a row's first update is then one rate long, however late it comes.
constexpr float kVarianceDecay = 0.99F;

// Calls visit() for the two values at each place of one pattern.
template <typename Visit>
void ForEachPair(Weights& a, Weights& b, const Visit& visit) {
  const auto pair_up = [&](Floats& left, Floats& right) {
    for (size_t i = 0; i < left.size(); ++i) visit(left[i], right[i]);
  };
  pair_up(a.embedding.values, b.embedding.values);
  for (size_t i = 0; i < a.matrices.size(); ++i) {
    pair_up(a.matrices[i].values, b.matrices[i].values);
    pair_up(a.matrices[i].bias, b.matrices[i].bias);
  }
  pair_up(a.readout, b.readout);
}

// If both tables have it.
void CopyRow(const EmbeddingTable& from, uint32_t channel, EmbeddingTable& to) {
  const uint32_t source = from.slots[channel];
  const uint32_t target = to.slots[channel];
  if (source == EmbeddingTable::kPruned || target == EmbeddingTable::kPruned) return;
  std::ranges::copy(from.row(source), to.row(target).begin());
}

// Copies the blocks of one band that both matrices have, and its bias if `from` has any block.
void CopyBand(const BlockMatrix& from, size_t band, BlockMatrix& to) {
  if (from.starts[band] == from.starts[band + 1]) return;
  size_t source = from.starts[band];
  size_t target = to.starts[band];
  while (source < from.starts[band + 1] && target < to.starts[band + 1]) {
    const uint32_t source_input = from.block_inputs[source];
    const uint32_t target_input = to.block_inputs[target];
    if (source_input == target_input) {
      std::copy_n(&from.values[source * kBlockHeight], kBlockHeight,
                  &to.values[target * kBlockHeight]);
    }
    source += source_input <= target_input ? 1 : 0;
    target += target_input <= source_input ? 1 : 0;
  }
  std::copy_n(&from.bias[band * kBlockHeight], kBlockHeight, &to.bias[band * kBlockHeight]);
}

}  // namespace

std::vector<Slice> SliceWeights(const Weights& weights) {
  // Small enough to share out evenly; large enough that a product's input, once fetched, is reused.
  constexpr size_t kBandsPerSlice = 16;
  constexpr size_t kGroupsPerSlice = 128;

  std::vector<Slice> slices;
  for (size_t matrix = 0; matrix < weights.matrices.size(); ++matrix) {
    const BlockMatrix& blocks = weights.matrices[matrix];
    for (size_t first = 0; first < blocks.bands(); first += kBandsPerSlice) {
      const size_t end = std::min(first + kBandsPerSlice, blocks.bands());
      if (blocks.starts[first] == blocks.starts[end]) continue;
      slices.push_back({Slice::Part::kMatrix, matrix, first, end});
    }
  }
  for (size_t first = 0; first * kChannelsPerGroup < weights.shape.channels;
       first += kGroupsPerSlice) {
    slices.push_back({Slice::Part::kEmbedding, 0, first, first + kGroupsPerSlice});
  }
  if (!weights.readout.empty()) slices.push_back({Slice::Part::kReadout});
  return slices;
}

Weights ZerosLike(Weights weights) {
  std::ranges::fill(weights.embedding.values, 0.0F);
  for (BlockMatrix& matrix : weights.matrices) {
    std::ranges::fill(matrix.values, 0.0F);
    std::ranges::fill(matrix.bias, 0.0F);
  }
  std::ranges::fill(weights.readout, 0.0F);
  return weights;
}

Optimiser::Optimiser(const Kernels& kernels, Weights trained, Moments moments)
    : kernels_(kernels),
      trained_(std::move(trained)),
      gradient_(ZerosLike(trained_)),
      mean_(gradient_),
      variance_(moments == Moments::kFloat ? std::optional(gradient_) : std::nullopt),
      slices_(SliceWeights(trained_)),
      row_updated_at_(trained_.embedding.live_rows() + 1) {}

void Optimiser::Restrict(const Mask& mask) {
  for (Weights* weights : {&trained_, &gradient_, &mean_, variance_ ? &*variance_ : nullptr}) {
    if (weights == nullptr) continue;
    // A part at a time, which takes less memory than a whole copy.
    weights->embedding = weights->embedding.Select(mask.rows);
    for (size_t i = 0; i < mask.blocks.size(); ++i) {
      weights->matrices[i] = weights->matrices[i].Select(mask.blocks[i]);
    }
  }
  slices_ = SliceWeights(trained_);
  row_updated_at_.assign(trained_.embedding.live_rows() + 1, 0);
}

AdamSteps Optimiser::Plan(const LearningRates& rates, int64_t ahead) const {
  const auto steps = static_cast<float>(step_ + ahead);
  const float correction =
      std::sqrt(1 - std::pow(kVarianceDecay, steps)) / (1 - std::pow(kMeanDecay, steps));
  const auto at = [&](float rate, float shrink) {
    return AdamStep{rate * correction, kMeanDecay, kVarianceDecay, rates.epsilon, shrink};
  };
  return {.rows = at(rates.embedding, 1),
          .matrices = at(rates.matrices, 1 - rates.matrices * rates.weight_decay),
          .biases = at(rates.matrices, 1)};
}

void Optimiser::BeginStep(const LearningRates& rates) {
  plan_ = Plan(rates, 1);
  ++step_;
}

AdamState Optimiser::State() const {
  AdamState state = {trained_, mean_, variance_.value_or(mean_)};
  if (!variance_) {
    ForEachPair(state.mean, state.variance, [](float& mean, float& variance) {
      std::tie(mean, variance) = UnpackMoments(mean);
    });
  }
  return state;
}

void Optimiser::Resume(AdamState state, int64_t steps, Weights& live) {
  step_ += steps;
  if (variance_) {
    variance_ = std::move(state.variance);
  } else {
    ForEachPair(state.mean, state.variance,
                [](float& mean, float variance) { mean = PackMoments(mean, variance); });
  }
  mean_ = std::move(state.mean);
  trained_ = std::move(state.weights);

  for (uint32_t channel = 0; channel < trained_.shape.channels; ++channel) {
    CopyRow(trained_.embedding, channel, live.embedding);
  }
  for (size_t matrix = 0; matrix < live.matrices.size(); ++matrix) {
    for (size_t band = 0; band < live.matrices[matrix].bands(); ++band) {
      CopyBand(trained_.matrices[matrix], band, live.matrices[matrix]);
    }
  }
  if (!trained_.readout.empty()) live.readout = trained_.readout;
}

template <typename PartOf>
void Optimiser::Adam(const AdamStep& step, const PartOf& part_of) {
  const std::span<float> gradient = part_of(gradient_);
  float* const mean = part_of(mean_).data();
  float* const weights = part_of(trained_).data();
  if (!variance_) return kernels_.packed_adam(step, gradient, mean, weights);
  kernels_.adam(step, gradient, mean, part_of(*variance_).data(), weights);
}

void Optimiser::Update(const Slice& slice, std::span<const Tile* const> tiles, Weights& live) {
  switch (slice.part) {
    case Slice::Part::kEmbedding:
      for (const Tile* tile : tiles) {
        UpdateRows(TripletsInGroups(*tile, slice.first, slice.end), live.embedding);
      }
      return;
    case Slice::Part::kMatrix:
      return UpdateBands(slice, live.matrices[slice.matrix]);
    case Slice::Part::kReadout:
      Adam(plan_.biases, [](Weights& weights) { return std::span(weights.readout); });
      live.readout = trained_.readout;
  }
}

void Optimiser::UpdateRows(std::span<const Triplet> triplets, EmbeddingTable& live) {
  for (const Triplet& triplet : triplets) {
    const uint32_t slot = trained_.embedding.slots[triplet.channel];
    if (slot == EmbeddingTable::kPruned || row_updated_at_[slot] == step_) continue;
    row_updated_at_[slot] = step_;
    Adam(plan_.rows, [slot](Weights& weights) { return weights.embedding.row(slot); });
    CopyRow(trained_.embedding, triplet.channel, live);
  }
}

void Optimiser::UpdateBands(const Slice& slice, BlockMatrix& live) {
  const size_t index = slice.matrix;
  const auto adam = [&](const AdamStep& step, Floats BlockMatrix::*array, size_t first,
                        size_t end) {
    Adam(step, [&](Weights& weights) {
      return std::span(weights.matrices[index].*array)
          .subspan(first * kBlockHeight, (end - first) * kBlockHeight);
    });
  };
  const BlockMatrix& matrix = trained_.matrices[index];
  adam(plan_.matrices, &BlockMatrix::values, matrix.starts[slice.first], matrix.starts[slice.end]);
  adam(plan_.biases, &BlockMatrix::bias, slice.first, slice.end);
  for (size_t band = slice.first; band < slice.end; ++band) CopyBand(matrix, band, live);
}

}  // namespace sparsecore
