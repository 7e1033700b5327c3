#include "engine/backend/ascend/model/device_pass.h"

#include <utility>

#include "absl/functional/function_ref.h"
#include "engine/backend/ascend/model/attention.h"

namespace sparsecore::ascend {
namespace {

// Activations are [tokens * events x channels], and [events x channels] once only CLS goes on.
class DevicePass {
 public:
  DevicePass(Operators& operators, const Route& route, const DenseModel& model, std::byte* weights,
             const BatchShape& shape, std::byte* inputs)
      : ops_(operators),
        route_(route),
        model_(model),
        weights_(weights),
        shape_(shape),
        inputs_(inputs) {}

  Tensor Run() {
    stream_ = Embed();
    if (model_.projection) stream_ = Apply(*model_.projection, stream_);
    normalised_ = ops_.New(stream_.dims);
    ops_.NormaliseInto(stream_, scale_, normalised_);
    spare_ = ops_.New(stream_.dims);
    for (const DenseLayer& layer : model_.layers) {
      AddToStream([&] { return Attend(layer); });
      AddToStream(
          [&] { return Apply(layer.contract, ops_.Relu(Apply(layer.expand, normalised_))); });
    }
    return Apply(model_.hidden, normalised_);
  }

  Tensor Embed() {
    const Tensor table = Weight(model_.table, {model_.rows, model_.embedding_width});
    if (route_.kernel == nullptr) {
      return ops_.SumBags(table,
                          {{inputs_ + shape_.offsets(), {shape_.rows()}, cann::DataType::kInt32},
                           {inputs_ + shape_.ids(), {shape_.entries()}, cann::DataType::kInt32},
                           {inputs_ + shape_.weights(), {shape_.entries()}}},
                          EmbeddingTable::kPruned);
    }
    Tensor sums = ops_.New({shape_.rows(), model_.embedding_width});
    ops_.Gather(route_.kernel, {.events = inputs_ + shape_.event_list(),
                                .triplets = inputs_ + shape_.triplets(),
                                .slots = weights_ + model_.slot_list * sizeof(Half),
                                .table = table.data,
                                .out = sums.data,
                                .event_count = static_cast<uint32_t>(shape_.events),
                                .tokens = static_cast<uint32_t>(shape_.tokens),
                                .width = static_cast<uint32_t>(model_.embedding_width)});
    return sums;
  }

 private:
  Tensor Attend(const DenseLayer& layer) {
    const Heads heads = {ops_, shape_.events, layer.heads, model_.head_size, model_.real_head_size};
    const int64_t parts = layer.cls_queries ? 2 : 3;
    const Tensor qkv = heads.Split(Apply(layer.qkv, normalised_), parts);
    const Tensor queries =
        layer.cls_queries
            ? heads.Split(Apply(*layer.cls_queries, normalised_.First(shape_.events)), 1)
            : qkv;
    const Tensor mask = {inputs_ + BatchShape::kMask, {shape_.events, 1, shape_.tokens}};
    const Tensor shares = heads.Shares(queries.At(0), qkv.At(parts - 2), mask);
    return Apply(layer.mix, heads.Join(ops_.BatchProduct(shares, qkv.At(parts - 1))));
  }

  // Only the rows that the change has go on.
  void AddToStream(absl::FunctionRef<Tensor()> compute_change) {
    const Operators::Scope scope(ops_);
    const Tensor change = compute_change();
    for (Tensor* tensor : {&stream_, &normalised_, &spare_}) {
      *tensor = tensor->First(change.dims[0]);
    }
    if (route_.fused_norm) {
      ops_.AddAndNormalise(stream_, change, scale_, spare_, normalised_);
    } else {
      ops_.AddInto(stream_, change, 1, spare_);
      ops_.NormaliseInto(spare_, scale_, normalised_);
    }
    std::swap(stream_, spare_);
  }

  Tensor Apply(const DenseLinear& linear, const Tensor& in) {
    return ops_.Linear(in, Weight(linear.weights, {linear.outputs, linear.inputs}),
                       Weight(linear.bias, {linear.outputs}));
  }

  Tensor Weight(size_t start, Dims dims) const {
    return {weights_ + start * sizeof(Half), std::move(dims)};
  }

  Operators& ops_;
  const Route& route_;
  const DenseModel& model_;
  std::byte* const weights_;
  const BatchShape& shape_;
  std::byte* const inputs_;
  const NormScale scale_ = {Weight(model_.ones, {model_.width}),
                            Weight(model_.zeros, {model_.width})};
  Tensor stream_;      // The residual stream,
  Tensor normalised_;  // its norm,
  Tensor spare_;       // and where it goes next.
};

}  // namespace

Tensor EnqueueEmbedding(Operators& operators, const Route& route, const DenseModel& model,
                        std::byte* weights, const BatchShape& shape, std::byte* inputs) {
  return DevicePass(operators, route, model, weights, shape, inputs).Embed();
}

Tensor EnqueuePass(Operators& operators, const Route& route, const DenseModel& model,
                   std::byte* weights, const BatchShape& shape, std::byte* inputs) {
  return DevicePass(operators, route, model, weights, shape, inputs).Run();
}

}  // namespace sparsecore::ascend
