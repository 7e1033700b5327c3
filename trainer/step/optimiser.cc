#include "trainer/step/optimiser.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/tensor/triplet_tensor.h"

namespace sparsecore {
namespace {

constexpr float kMeanDecay = 0.9F;
// (1 - kMeanDecay) squared: a row's first update is then one rate long, however late it comes.
constexpr float kVarianceDecay = 0.99F;

// Copies the blocks of one band that both matrices have.
void CopyBand(const BlockMatrix& from, size_t band, BlockMatrix& to) {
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

void Optimiser::BeginStep(const LearningRates& rates) {
  const auto steps = static_cast<float>(++step_);
  const float correction =
      std::sqrt(1 - std::pow(kVarianceDecay, steps)) / (1 - std::pow(kMeanDecay, steps));
  row_step_ = {rates.embedding * correction, kMeanDecay, kVarianceDecay, rates.epsilon};
  bias_step_ = {rates.matrices * correction, kMeanDecay, kVarianceDecay, rates.epsilon};
  matrix_step_ = bias_step_;
  matrix_step_.shrink = 1 - rates.matrices * rates.weight_decay;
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
      Adam(bias_step_, [](Weights& weights) { return std::span(weights.readout); });
      live.readout = trained_.readout;
  }
}

void Optimiser::UpdateRows(std::span<const Triplet> triplets, EmbeddingTable& live) {
  for (const Triplet& triplet : triplets) {
    const uint32_t slot = trained_.embedding.slots[triplet.channel];
    if (slot == EmbeddingTable::kPruned || row_updated_at_[slot] == step_) continue;
    row_updated_at_[slot] = step_;
    Adam(row_step_, [slot](Weights& weights) { return weights.embedding.row(slot); });
    if (const uint32_t target = live.slots[triplet.channel]; target != EmbeddingTable::kPruned) {
      std::ranges::copy(trained_.embedding.row(slot), live.row(target).begin());
    }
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
  adam(matrix_step_, &BlockMatrix::values, matrix.starts[slice.first], matrix.starts[slice.end]);
  adam(bias_step_, &BlockMatrix::bias, slice.first, slice.end);
  for (size_t band = slice.first; band < slice.end; ++band) {
    if (matrix.starts[band] != matrix.starts[band + 1]) CopyBand(matrix, band, live);
  }
}

}  // namespace sparsecore
