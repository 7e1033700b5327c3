#include "engine/backend/ascend/model/device_pass.h"

#include <utility>

#include "engine/kernels/kernels.h"

namespace sparsecore::ascend {
namespace {

// Activations are [events * tokens x channels], and [events x channels] once only CLS goes on.
class DevicePass {
 public:
  DevicePass(Operators& operators, const DenseModel& model, std::byte* weights,
             const BatchShape& shape, std::byte* inputs)
      : ops_(operators), model_(model), weights_(weights), shape_(shape), inputs_(inputs) {}

  PassOutputs Run() {
    Tensor stream = Embed();
    if (model_.projection) stream = Apply(*model_.projection, stream);
    for (const DenseLayer& layer : model_.layers) {
      stream = FeedForward(layer, Attend(layer, stream, &layer == &model_.layers.back()));
    }
    const Tensor head_input = Normalise(stream);
    return {Apply(model_.readout, ops_.Relu(Apply(model_.hidden, head_input))), head_input};
  }

 private:
  Tensor Embed() {
    Tensor sums = EmbedSlab(0);
    Tensor spare = ops_.New(sums.dims);
    for (int64_t slab = 1; slab < shape_.slabs; ++slab) {
      const Operators::Scope scope(ops_);
      ops_.Add(sums, EmbedSlab(slab), spare);
      std::swap(sums, spare);
    }
    return sums.Reshaped({shape_.events * shape_.tokens, model_.embedding_width});
  }

  Tensor EmbedSlab(int64_t slab) {
    const Tensor table = Weight(model_.table, {model_.rows, model_.embedding_width});
    const Tensor ids = {
        inputs_ + shape_.slab_ids(slab), {shape_.events, kRowsPerSlab}, cann::DataType::kInt32};
    const Tensor values = {inputs_ + shape_.slab_values(slab),
                           {shape_.events, shape_.tokens, kRowsPerSlab}};
    return ops_.BatchProduct(values, ops_.Rows(table, ids));
  }

  Tensor Attend(const DenseLayer& layer, const Tensor& stream, bool cls_only) {
    const int64_t events = shape_.events;
    const int64_t tokens = shape_.tokens;
    const int64_t asking = cls_only ? 1 : tokens;
    const int64_t heads = layer.heads;
    const int64_t size = model_.head_size;
    Tensor out = ops_.New({events * asking, model_.width});
    const Operators::Scope scope(ops_);

    const Tensor input = Normalise(stream);
    const Tensor queries =
        SwapMiddle(Apply(layer.queries, cls_only ? PickCls(input) : input), asking, heads)
            .Reshaped({events * heads, asking, size});
    const Tensor keys_values =
        ops_.Permute(Apply(layer.keys_values, input).Reshaped({events, tokens, 2, heads, size}),
                     {2, 0, 3, 1, 4})
            .Reshaped({2, events * heads, tokens, size});

    const Tensor scores = ops_.BatchProduct(queries, keys_values.At(0).Transposed());
    const Tensor masked = ops_.New({events, heads * asking, tokens});
    ops_.Add(scores.Reshaped(masked.dims), {inputs_ + shape_.mask(), {events, 1, tokens}}, masked);
    const Tensor shares = ops_.Softmax(masked).Reshaped(scores.dims);
    const Tensor mixed = SwapMiddle(ops_.BatchProduct(shares, keys_values.At(1)), heads, asking)
                             .Reshaped({events * asking, heads * size});
    const Tensor change = Apply(layer.mix, mixed);
    ops_.Add(cls_only ? PickCls(stream) : stream, change, out);
    return out;
  }

  Tensor FeedForward(const DenseLayer& layer, const Tensor& stream) {
    Tensor out = ops_.New(stream.dims);
    const Operators::Scope scope(ops_);
    ops_.Add(stream, Apply(layer.contract, ops_.Relu(Apply(layer.expand, Normalise(stream)))), out);
    return out;
  }

  // [events x a x b x head size] to [events x b x a x head size], whatever its present dimensions.
  Tensor SwapMiddle(const Tensor& in, int64_t a, int64_t b) {
    if (a == 1 || b == 1) return in;
    return ops_.Permute(in.Reshaped({shape_.events, a, b, model_.head_size}), {0, 2, 1, 3});
  }

  Tensor PickCls(const Tensor& tokens) {
    return ops_.Rows(tokens,
                     {inputs_ + BatchShape::kClsIds, {shape_.events}, cann::DataType::kInt32});
  }

  Tensor Apply(const DenseLinear& linear, const Tensor& in) {
    return ops_.Linear(in, Weight(linear.weights, {linear.outputs, linear.inputs}),
                       Weight(linear.bias, {linear.outputs}));
  }

  Tensor Normalise(const Tensor& in) {
    return ops_.Normalise(in, Weight(model_.ones, {model_.width}),
                          Weight(model_.zeros, {model_.width}), kNormEpsilon);
  }

  Tensor Weight(size_t start, Dims dims) const {
    return {weights_ + start * sizeof(Half), std::move(dims)};
  }

  Operators& ops_;
  const DenseModel& model_;
  std::byte* const weights_;
  const BatchShape& shape_;
  std::byte* const inputs_;
};

}  // namespace

PassOutputs EnqueuePass(Operators& operators, const DenseModel& model, std::byte* weights,
                        const BatchShape& shape, std::byte* inputs) {
  return DevicePass(operators, model, weights, shape, inputs).Run();
}

}  // namespace sparsecore::ascend
