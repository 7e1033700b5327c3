#include <algorithm>
#include <vector>

#include "engine/base/status.h"
#include "engine/model/codec/codec.h"

namespace sparsecore::codec {
namespace {

absl::StatusOr<BlockMatrix> DecodeMatrix(const stored::WeightData::Matrix& data,
                                         const MatrixSpec& spec) {
  BlockMatrix matrix{.inputs = spec.inputs,
                     .starts = {data.starts().begin(), data.starts().end()},
                     .block_inputs = {data.block_inputs().begin(), data.block_inputs().end()},
                     .values = {data.values().begin(), data.values().end()},
                     .bias = {data.bias().begin(), data.bias().end()}};
  bool sound = matrix.outputs() == spec.outputs &&
               matrix.starts.size() == spec.outputs / kBlockHeight + 1 && matrix.starts[0] == 0 &&
               std::ranges::is_sorted(matrix.starts) && matrix.starts.back() == matrix.blocks() &&
               matrix.values.size() == matrix.blocks() * kBlockHeight && AllFinite(matrix.values) &&
               AllFinite(matrix.bias);
  for (size_t band = 0; sound && band < matrix.bands(); ++band) {
    const auto begin = matrix.block_inputs.begin() + matrix.starts[band];
    const auto end = matrix.block_inputs.begin() + matrix.starts[band + 1];
    sound = begin == end || (StrictlyRising(begin, end) && end[-1] < spec.inputs);
  }
  SC_RETURN_IF_ERROR(Require(sound, spec.name));
  return matrix;
}

}  // namespace

void Encode(const Weights& weights, stored::WeightData& data) {
  const Shape& shape = weights.shape;
  data.set_channels(shape.channels);
  data.set_embedding_width(shape.embedding_width);
  data.set_width(shape.width);
  data.set_layers(shape.layers);
  data.set_heads(shape.heads);
  data.set_feed_forward(shape.feed_forward);
  data.set_head_width(shape.head_width);
  const EmbeddingTable& table = weights.embedding;
  for (uint32_t channel = 0; channel < table.channels(); ++channel) {
    if (table.slots[channel] != EmbeddingTable::kPruned) data.add_live_channels(channel);
  }
  Fill(std::span(table.values).subspan(table.width), data.mutable_embedding());
  for (const BlockMatrix& matrix : weights.matrices) {
    stored::WeightData::Matrix& out = *data.add_matrices();
    Fill(matrix.starts, out.mutable_starts());
    Fill(matrix.block_inputs, out.mutable_block_inputs());
    Fill(matrix.values, out.mutable_values());
    Fill(matrix.bias, out.mutable_bias());
  }
  Fill(weights.readout, data.mutable_readout());
}

absl::StatusOr<Weights> Decode(const stored::WeightData& data) {
  const Shape shape{data.channels(), data.embedding_width(), data.width(),     data.layers(),
                    data.heads(),    data.feed_forward(),    data.head_width()};
  SC_RETURN_IF_ERROR(Require(shape.Validate().ok(), "sizes"));
  Weights weights = Weights::Empty(shape);

  const auto& live = data.live_channels();
  SC_RETURN_IF_ERROR(Require(
      StrictlyRising(live.begin(), live.end()) &&
          (live.empty() || *live.rbegin() < shape.channels) &&
          static_cast<size_t>(data.embedding_size()) == live.size() * shape.embedding_width &&
          AllFinite(data.embedding()),
      "embedding"));
  EmbeddingTable& table = weights.embedding;
  for (int i = 0; i < live.size(); ++i) table.slots[live[i]] = i + 1;
  table.values.insert(table.values.end(), data.embedding().begin(), data.embedding().end());

  const std::vector<MatrixSpec> specs = shape.Matrices();
  SC_RETURN_IF_ERROR(Require(std::ssize(specs) == data.matrices_size(), "layers"));
  for (int i = 0; i < data.matrices_size(); ++i) {
    SC_ASSIGN_OR_RETURN(weights.matrices[i], DecodeMatrix(data.matrices(i), specs[i]));
  }

  SC_RETURN_IF_ERROR(Require(
      std::ssize(weights.readout) == data.readout_size() && AllFinite(data.readout()), "head"));
  weights.readout.assign(data.readout().begin(), data.readout().end());
  return weights;
}

}  // namespace sparsecore::codec
