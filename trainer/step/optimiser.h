#ifndef SPARSECORE_TRAINER_STEP_OPTIMISER_H_
#define SPARSECORE_TRAINER_STEP_OPTIMISER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/backend/device_trainer.h"
#include "engine/kernels/kernels.h"
#include "engine/model/weights.h"

namespace sparsecore {

// A part of the weights that one thread takes from gradient to update.
struct Slice {
  enum class Part : uint8_t { kEmbedding, kMatrix, kReadout };

  Part part = Part::kReadout;
  size_t matrix = 0;
  size_t first = 0;  // [first, end) are groups of channels, or bands.
  size_t end = 0;
};

// Covers all that `weights` stores, once.
std::vector<Slice> SliceWeights(const Weights& weights);

struct LearningRates {
  float embedding = 0;
  float matrices = 0;
  float weight_decay = 0;  // Of matrices, for each unit of their rate.
  // Adam moves a weight at the full rate however slight its gradient, unless that is below this.
  float epsilon = 1e-7F;

  LearningRates Times(float factor) const {
    return {embedding * factor, matrices * factor, weight_decay, epsilon};
  }
};

// The pattern of `weights`, with zeros in it: where a gradient starts.
Weights ZerosLike(Weights weights);

// Adam. It has its own copy of the weights that it trains, and stores nothing for any other.
//
// Those need not be the live ones. While pruning is soft it trains more, so that a pruned weight
// can earn its way back; to freeze a weight, leave it out. Each update is copied to the live model
// wherever both have the weight. A band's bias is trained if any of its blocks is.
class Optimiser {
 public:
  enum class Moments : uint8_t { kFloat, kPacked };  // See Kernels::packed_adam.

  // An empty readout in `trained` freezes that too.
  Optimiser(const Kernels& kernels, Weights trained, Moments moments = Moments::kFloat);

  const Weights& trained() const { return trained_; }
  const std::vector<Slice>& slices() const { return slices_; }

  // Trains only `mask` from now on, and frees the rest's memory. What is new to it starts at zero.
  void Restrict(const Mask& mask);

  // A step is BeginStep(), and then for each slice: add to gradient(), then Update(). Different
  // slices may be on different threads.
  void BeginStep(const LearningRates& rates);
  Weights& gradient() { return gradient_; }

  // Of the embedding, only rows that `tiles` use are updated: the others have no gradient.
  void Update(const Slice& slice, std::span<const Tile* const> tiles, Weights& live);

  // For steps that are taken elsewhere, as on a card: where they start from, what the one `ahead`
  // of now is to do, and where `steps` of them have led.
  AdamState State() const;
  AdamSteps Plan(const LearningRates& rates, int64_t ahead) const;
  void Resume(AdamState state, int64_t steps, Weights& live);

 private:
  // `part_of` gives the same stretch of any of the weights below.
  template <typename PartOf>
  void Adam(const AdamStep& step, const PartOf& part_of);
  void UpdateRows(std::span<const Triplet> triplets, EmbeddingTable& live);
  void UpdateBands(const Slice& slice, BlockMatrix& live);

  const Kernels& kernels_;
  Weights trained_;
  Weights gradient_;  // These three have the pattern of trained_.
  Weights mean_;
  std::optional<Weights> variance_;  // Unless it is packed into mean_.
  std::vector<Slice> slices_;
  std::vector<int64_t> row_updated_at_;  // A step, for each slot.
  int64_t step_ = 0;
  AdamSteps plan_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_STEP_OPTIMISER_H_
