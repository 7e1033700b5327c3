#include "engine/backend/ascend/model/parameter_layout.h"

#include <utility>

namespace sparsecore::ascend {
namespace {

// So that every piece starts on a multiple of 64 bytes, in fp16 too.
int64_t RoomFor(int64_t values) { return (values + 31) / 32 * 32; }

// Calls visit(place in `values`, stored weight) for each that `weights` has.
template <typename SomeWeights, typename SomeValues, typename Visit>
void PairUp(const TrainedLinear& linear, SomeWeights& weights, bool trained, SomeValues& values,
            const Visit& visit) {
  if (linear.matrix == weights.matrices.size()) {
    if (weights.readout.empty()) return;
    for (int64_t input = 0; input < linear.inputs; ++input) {
      visit(values.weights[input], weights.readout[input]);
    }
    return visit(values.bias[0], weights.readout.back());
  }
  auto& matrix = weights.matrices[linear.matrix];
  for (int64_t row = 0; row < linear.outputs; ++row) {
    const size_t output = linear.first_output + row;
    const size_t first = matrix.starts[output / kBlockHeight];
    const size_t end = matrix.starts[output / kBlockHeight + 1];
    if (first < end || !trained) visit(values.bias[row], matrix.bias[output]);
    for (size_t block = first; block < end; ++block) {
      visit(values.weights[row * linear.inputs + matrix.block_inputs[block]],
            matrix.values[block * kBlockHeight + output % kBlockHeight]);
    }
  }
}

}  // namespace

TrainedLinear::Values TrainedLinear::Blank() const {
  return {std::vector<float>(RoomFor(outputs * inputs)), std::vector<float>(RoomFor(outputs))};
}

TrainedLinear::Values TrainedLinear::Read(const Weights& source, bool trained) const {
  Values values = Blank();
  PairUp(*this, source, trained, values, [](float& place, float weight) { place = weight; });
  return values;
}

TrainedLinear::Values TrainedLinear::MaskOf(const Weights& source, bool trained) const {
  Values values = Blank();
  PairUp(*this, source, trained, values, [](float& place, float /*weight*/) { place = 1; });
  return values;
}

void TrainedLinear::Write(const Values& values, Weights& target) const {
  PairUp(*this, target, /*trained=*/true, values,
         [](float place, float& weight) { weight = place; });
}

ParameterLayout ParameterLayout::Of(const Shape& shape) {
  ParameterLayout layout = {shape};
  const auto add = [&](size_t matrix, size_t first_output, size_t outputs, size_t inputs) {
    layout.linears.push_back({matrix, static_cast<int64_t>(first_output),
                              static_cast<int64_t>(outputs), static_cast<int64_t>(inputs),
                              layout.size});
    layout.size += RoomFor(static_cast<int64_t>(outputs * inputs));
  };
  const std::vector<MatrixSpec> specs = shape.Matrices();
  for (size_t matrix = 0, layer = 0; matrix < specs.size(); ++matrix) {
    size_t first_output = 0;
    if (layer < shape.layers && matrix == shape.IndexOf(layer, Product::kQkv)) {
      add(matrix, 0, shape.width, shape.width);
      first_output = shape.width;
      ++layer;
    }
    add(matrix, first_output, specs[matrix].outputs - first_output, specs[matrix].inputs);
  }
  layout.matrices = layout.size;
  add(specs.size(), 0, 1, shape.head_width);
  for (TrainedLinear& linear : layout.linears) {
    linear.bias_at = std::exchange(layout.size, layout.size + RoomFor(linear.outputs));
  }
  return layout;
}

const TrainedLinear& ParameterLayout::at(size_t layer, LayerPart part) const {
  return linears[(shape.projects() ? 1 : 0) + layer * static_cast<size_t>(LayerPart::kCount) +
                 static_cast<size_t>(part)];
}

}  // namespace sparsecore::ascend
