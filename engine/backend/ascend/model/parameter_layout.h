#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PARAMETER_LAYOUT_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PARAMETER_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/model/weights.h"

namespace sparsecore::ascend {

// The products of a layer, in the order that they run.
enum class LayerPart : uint8_t { kQueries, kKeysValues, kMix, kExpand, kContract, kCount };

// One product: some outputs of a matrix, or the readout.
struct TrainedLinear {
  // Its weights as dense rows, and then its bias. Each is padded with zeros to its room.
  struct Values {
    std::vector<float> weights;
    std::vector<float> bias;
  };

  Values Blank() const;
  // What `source` does not store is zero. If `trained`, so is the bias of a band with no block.
  Values Read(const Weights& source, bool trained) const;
  // 1 wherever Read() gives one of the source's own.
  Values MaskOf(const Weights& source, bool trained) const;
  // The reverse of Read(), for trained weights.
  void Write(const Values& values, Weights& target) const;

  size_t matrix = 0;  // Past the last one, it is the readout.
  int64_t first_output = 0;
  int64_t outputs = 0;
  int64_t inputs = 0;
  int64_t weights_at = 0;  // In the flat array, as is the next.
  int64_t bias_at = 0;
};

// Where all but the embedding lies in one flat array, so that one launch can update it. The card
// multiplies dense tiles, so pruned weights have their places too.
struct ParameterLayout {
  static ParameterLayout Of(const Shape& shape);

  const TrainedLinear& projection() const { return linears.front(); }
  const TrainedLinear& at(size_t layer, LayerPart part) const;
  const TrainedLinear& hidden() const { return linears.rbegin()[1]; }
  const TrainedLinear& readout() const { return linears.back(); }

  Shape shape;
  std::vector<TrainedLinear> linears;
  int64_t matrices = 0;  // How much of the start is their weights. Only that decays.
  int64_t size = 0;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_MODEL_PARAMETER_LAYOUT_H_
