#include "engine/backend/ascend/model/device_network.h"

#include <utility>

namespace sparsecore::ascend {
namespace {

Tensor AsBatch(const Tensor& matrix) {
  return matrix.Reshaped({1, matrix.dims[0], matrix.dims[1]});
}

}  // namespace

DeviceNetwork::DeviceNetwork(Operators& operators, const ParameterLayout& layout, Operands operands)
    : ops_(operators),
      layout_(layout),
      in_(std::move(operands)),
      heads_{ops_, in_.mask.dims[0], static_cast<int64_t>(layout.shape.heads),
             static_cast<int64_t>(layout.shape.width / layout.shape.heads)},
      layers_(layout.shape.layers) {}

Tensor DeviceNetwork::Forward(const Tensor& sums) {
  sums_ = sums;
  Tensor stream = layout_.shape.projects() ? Linear(layout_.projection(), sums) : sums;
  for (size_t layer = 0; layer < layers_.size(); ++layer) {
    stream = FeedForward(layer, Attention(layer, stream));
  }
  head_input_ = ops_.Normalise(stream, in_.scale);
  head_hidden_ = ops_.Relu(Linear(layout_.hidden(), head_input_.out));
  return Linear(layout_.readout(), head_hidden_);
}

Tensor DeviceNetwork::Backward(const Tensor& d_logits) {
  const Tensor d_hidden =
      ops_.ReluBackward(head_hidden_, LinearBackward(layout_.readout(), head_hidden_, d_logits));
  Tensor d_stream = ops_.NormaliseBackward(
      head_input_, in_.scale, LinearBackward(layout_.hidden(), head_input_.out, d_hidden));
  for (size_t layer = layers_.size(); layer-- > 0;) {
    d_stream = AttentionBackward(layer, FeedForwardBackward(layer, d_stream));
  }
  return layout_.shape.projects() ? LinearBackward(layout_.projection(), sums_, d_stream)
                                  : d_stream;
}

Tensor DeviceNetwork::Attention(size_t layer, const Tensor& stream) {
  Layer& kept = layers_[layer];
  const int64_t asking = layer + 1 == layers_.size() ? heads_.events : stream.dims[0];
  kept.attention_input = ops_.Normalise(stream, in_.scale);
  const Tensor& input = kept.attention_input.out;
  kept.queries =
      heads_.Split(Linear(layout_.at(layer, LayerPart::kQueries), input.First(asking)), 1).At(0);
  kept.keys_values = heads_.Split(Linear(layout_.at(layer, LayerPart::kKeysValues), input), 2);
  kept.shares = heads_.Shares(kept.queries, kept.keys_values.At(0), in_.mask);
  kept.mixed = heads_.Join(ops_.BatchProduct(kept.shares, kept.keys_values.At(1)));
  return ops_.Add(stream.First(asking), Linear(layout_.at(layer, LayerPart::kMix), kept.mixed));
}

Tensor DeviceNetwork::AttentionBackward(size_t layer, const Tensor& d_out) {
  const Layer& kept = layers_[layer];
  const int64_t asking = d_out.dims[0];
  const Tensor d_mixed =
      heads_.Split(LinearBackward(layout_.at(layer, LayerPart::kMix), kept.mixed, d_out), 1).At(0);
  const Tensor d_shares = ops_.BatchProduct(d_mixed, kept.keys_values.At(1).Transposed());
  const Tensor d_scores = ops_.Add(in_.scale.zeros.First(1),
                                   ops_.SoftmaxBackward(kept.shares, d_shares), heads_.scale());
  const Tensor d_queries = ops_.BatchProduct(d_scores, kept.keys_values.At(0));
  const Tensor d_keys_values = ops_.New(kept.keys_values.dims);
  ops_.BatchProductInto(d_scores.Transposed(), kept.queries, d_keys_values.At(0));
  ops_.BatchProductInto(kept.shares.Transposed(), d_mixed, d_keys_values.At(1));

  const Tensor& input = kept.attention_input.out;
  const Tensor d_input =
      LinearBackward(layout_.at(layer, LayerPart::kKeysValues), input, heads_.Join(d_keys_values));
  ops_.Accumulate(d_input.First(asking),
                  LinearBackward(layout_.at(layer, LayerPart::kQueries), input.First(asking),
                                 heads_.Join(d_queries)));
  Tensor d_stream = ops_.NormaliseBackward(kept.attention_input, in_.scale, d_input);
  ops_.Accumulate(d_stream.First(asking), d_out);
  return d_stream;
}

Tensor DeviceNetwork::FeedForward(size_t layer, const Tensor& stream) {
  Layer& kept = layers_[layer];
  kept.feed_forward_input = ops_.Normalise(stream, in_.scale);
  kept.hidden =
      ops_.Relu(Linear(layout_.at(layer, LayerPart::kExpand), kept.feed_forward_input.out));
  return ops_.Add(stream, Linear(layout_.at(layer, LayerPart::kContract), kept.hidden));
}

Tensor DeviceNetwork::FeedForwardBackward(size_t layer, const Tensor& d_out) {
  const Layer& kept = layers_[layer];
  const Tensor d_hidden = ops_.ReluBackward(
      kept.hidden, LinearBackward(layout_.at(layer, LayerPart::kContract), kept.hidden, d_out));
  const Tensor d_input =
      LinearBackward(layout_.at(layer, LayerPart::kExpand), kept.feed_forward_input.out, d_hidden);
  return ops_.Add(d_out, ops_.NormaliseBackward(kept.feed_forward_input, in_.scale, d_input));
}

Tensor DeviceNetwork::Linear(const TrainedLinear& linear, const Tensor& in) {
  return ops_.Linear(in, in_.weights.Part(linear.weights_at, {linear.outputs, linear.inputs}),
                     in_.weights.Part(linear.bias_at, {linear.outputs}));
}

Tensor DeviceNetwork::LinearBackward(const TrainedLinear& linear, const Tensor& in,
                                     const Tensor& d_out) {
  const Dims dims = {1, linear.outputs, linear.inputs};
  ops_.BatchProductInto(AsBatch(d_out).Transposed(), AsBatch(in),
                        in_.gradient.Part(linear.weights_at, dims));
  ops_.SumColumns(d_out, in_.gradient.Part(linear.bias_at, {linear.outputs}));
  return ops_.BatchProduct(AsBatch(d_out), in_.weights.Part(linear.weights_at, dims))
      .Reshaped(in.dims);
}

}  // namespace sparsecore::ascend
