#include "engine/backend/ascend/card/device_training.h"

#include <cmath>

#include "engine/base/status.h"

namespace sparsecore::ascend {

absl::Status DeviceTraining::Allocate(const ParameterLayout& layout, int64_t trained_rows,
                                      int64_t live_rows) {
  layout_ = layout;
  const auto row = static_cast<int64_t>(layout.shape.embedding_width);
  const auto width = static_cast<int64_t>(layout.shape.width);
  Operators ops(stream_.stream(), lasting_);
  for (size_t index = 0; index < arrays_.size(); ++index) {
    const auto array = static_cast<Array>(index);
    const int64_t rows =
        (array <= Array::kVariance ? trained_rows : 0) + (array == Array::kMaster ? live_rows : 0);
    arrays_[index] = ops.New({layout.size + rows * row}, cann::DataType::kFloat);
  }
  gradient_ = stream_.Upload(ops, std::vector<Half>(layout.size), {layout.size});
  scale_ = {stream_.Upload(ops, std::vector(width, ToHalf(1)), {width}),
            stream_.Upload(ops, std::vector(width, ToHalf(0)), {width})};
  zero_ = stream_.Upload(ops, std::vector{0.0F}, {1});
  late_step_ = stream_.Upload(ops, std::vector{Operators::kLateStep}, {1});
  return ops.status();
}

absl::Status DeviceTraining::Write(Array array, int64_t start, std::span<const float> values) {
  return stream_.Write(Whole(array).Part(start, {}).data, std::as_bytes(values));
}

absl::Status DeviceTraining::Read(Array array, int64_t start, std::span<float> values) {
  return stream_.Read(Whole(array).Part(start, {}).data, std::as_writable_bytes(values));
}

Tensor DeviceTraining::Table(Array array) const {
  const auto width = static_cast<int64_t>(layout_.shape.embedding_width);
  return Whole(array).Part(layout_.size, {(Whole(array).elements() - layout_.size) / width, width});
}

DeviceBags DeviceTraining::Upload(const TrainingBatch::OwnedBags& bags) {
  return {stream_.Upload(*ops_, bags.offsets, {std::ssize(bags.offsets)}),
          stream_.Upload(*ops_, bags.ids, {std::ssize(bags.ids)}),
          stream_.Upload(*ops_, bags.weights, {std::ssize(bags.weights)})};
}

absl::StatusOr<std::vector<float>> DeviceTraining::Forward(const TrainingBatch& batch) {
  Operators& ops = ops_.emplace(stream_.stream(), scratch_);
  const Tensor mask = stream_.Upload(ops, batch.mask, {batch.shape.events, 1, batch.shape.tokens});
  const DeviceBags by_token = Upload(batch.by_token);
  rows_ = stream_.Upload(ops, batch.rows, {std::ssize(batch.rows)});
  by_row_ = Upload(batch.by_row);

  const Tensor weights = ops.Cast(
      ops.AddProduct(Linears(Array::kFrozen), Linears(Array::kMaster), Linears(Array::kIsLive)),
      cann::DataType::kHalf);
  const Tensor sums = ops.Cast(
      ops.SumBags(Table(Array::kMaster), by_token, EmbeddingTable::kPruned), cann::DataType::kHalf);
  network_.emplace(ops, layout_, DeviceNetwork::Operands{weights, gradient_, scale_, mask});
  return stream_.Download(ops, network_->Forward(sums));
}

absl::StatusOr<bool> DeviceTraining::Update(std::span<const float> d_logits, float loss_scale,
                                            const AdamSteps& steps) {
  constexpr cann::DataType kFloat = cann::DataType::kFloat;
  Operators& ops = *ops_;
  const Operators::Scope scope(ops);
  std::vector<Half> scaled;
  for (const float slope : d_logits) scaled.push_back(ToHalf(slope * loss_scale));
  const Tensor d_sums =
      ops.Cast(network_->Backward(stream_.Upload(ops, scaled, {std::ssize(scaled), 1})), kFloat);
  const Tensor of_rows = ops.Add(zero_, ops.SumBags(d_sums, by_row_), 1 / loss_scale);
  const Tensor of_linears = ops.AddProduct(zero_, ops.Cast(gradient_, kFloat),
                                           Linears(Array::kIsTrained), 1 / loss_scale);

  // An Inf or a NaN anywhere reaches the total.
  const auto total_of = [&](const Tensor& tensor) {
    Tensor total = ops.New({1}, kFloat);
    ops.SumColumns(tensor.Reshaped({tensor.elements(), 1}), total);
    return total;
  };
  const Tensor total = total_of(of_rows);
  ops.Accumulate(total, total_of(of_linears));
  SC_ASSIGN_OR_RETURN(const std::vector<float> witness, stream_.Download(ops, total));
  if (!std::isfinite(witness.front())) return false;

  AdamOnLinears(0, layout_.matrices, of_linears, steps.matrices);
  AdamOnLinears(layout_.matrices, layout_.size, of_linears, steps.biases);
  AdamOnRows(of_rows, steps.rows);
  SC_RETURN_IF_ERROR(ops.status());
  SC_RETURN_IF_ERROR(stream_.Drain());
  return true;
}

// What is not trained has a master weight, moments and a gradient of zero, and keeps them.
void DeviceTraining::AdamOnLinears(int64_t start, int64_t end, const Tensor& gradient,
                                   const AdamStep& step) {
  const auto part = [&](const Tensor& whole) { return whole.Part(start, {end - start}); };
  ops_->Adam(part(Whole(Array::kMaster)), part(Whole(Array::kMean)), part(Whole(Array::kVariance)),
             part(gradient), step, late_step_);
}

void DeviceTraining::AdamOnRows(const Tensor& gradient, const AdamStep& step) {
  const std::array tables = {Table(Array::kMaster), Table(Array::kMean), Table(Array::kVariance)};
  std::array<Tensor, tables.size()> used;
  for (size_t i = 0; i < tables.size(); ++i) used[i] = ops_->Rows(tables[i], rows_);
  ops_->Adam(used[0], used[1], used[2], gradient, step, late_step_);
  for (size_t i = 0; i < tables.size(); ++i) ops_->PutRows(tables[i], rows_, used[i]);
}

}  // namespace sparsecore::ascend
