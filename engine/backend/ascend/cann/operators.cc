#include "engine/backend/ascend/cann/operators.h"

#include <functional>
#include <numeric>
#include <utility>

#include "engine/base/status.h"

namespace sparsecore::ascend {
namespace {

// The products' `cubeMathType`. No public header names it; each operator's manual does.
constexpr int8_t kKeepDataType = 0;

}  // namespace

int64_t Tensor::elements() const {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1}, std::multiplies());
}

Tensor Tensor::Transposed() const {
  Tensor view = {data, dims, type, !transposed};
  std::swap(view.dims.rbegin()[0], view.dims.rbegin()[1]);
  return view;
}

Tensor Tensor::At(int64_t index) const {
  Tensor part = Reshaped({dims.begin() + 1, dims.end()});
  if (data != nullptr) part.data += index * part.bytes();
  return part;
}

size_t Scratch::bytes() const {
  size_t total = workspace.size();
  for (const Buffer& piece : pieces) total += piece.size();
  return total;
}

absl::StatusOr<Scratch> Scratch::Duplicate(const cann::Library& cann) const {
  Scratch copy;
  for (const Buffer& piece : pieces) {
    SC_ASSIGN_OR_RETURN(copy.pieces.emplace_back(), Buffer::OnDevice(cann, piece.size()));
  }
  if (workspace.size() > 0) {
    SC_ASSIGN_OR_RETURN(copy.workspace, Buffer::OnDevice(cann, workspace.size()));
  }
  return copy;
}

absl::Status Operators::Reserve(Buffer& buffer, size_t bytes) const {
  if (buffer.size() >= bytes) return absl::OkStatus();
  if (buffer.size() > 0) SC_RETURN_IF_ERROR(stream_.Synchronise());  // It may still be in use.
  SC_ASSIGN_OR_RETURN(buffer, Buffer::OnDevice(cann_, bytes));
  return absl::OkStatus();
}

Tensor Operators::New(Dims dims, cann::DataType type) {
  Tensor tensor = {.dims = std::move(dims), .type = type};
  if (used_ == scratch_.pieces.size()) scratch_.pieces.emplace_back();
  Buffer& piece = scratch_.pieces[used_++];
  if (status_.ok()) status_ = Reserve(piece, tensor.bytes());
  if (status_.ok()) tensor.data = piece.data();
  return tensor;
}

std::unique_ptr<cann::Tensor, cann::Code (*)(const cann::Tensor*)> Operators::Describe(
    const Tensor& tensor) const {
  const Dims stored = tensor.transposed ? tensor.Transposed().dims : tensor.dims;
  Dims strides(stored.size());
  std::exclusive_scan(stored.rbegin(), stored.rend(), strides.rbegin(), int64_t{1},
                      std::multiplies());
  if (tensor.transposed) std::swap(strides.rbegin()[0], strides.rbegin()[1]);
  const int64_t elements = tensor.elements();
  return {cann_.aclCreateTensor(tensor.dims.data(), tensor.dims.size(), tensor.type, strides.data(),
                                /*offset=*/0, cann::Format::kNd, &elements, 1, tensor.data),
          cann_.aclDestroyTensor};
}

Owned<const cann::IntArray> Operators::Describe(const Dims& values) const {
  return {cann_.aclCreateIntArray(values.data(), values.size()), cann_.aclDestroyIntArray};
}

Owned<const cann::Scalar> Operators::One() const {
  float one = 1;  // It is copied.
  return {cann_.aclCreateScalar(&one, cann::DataType::kFloat), cann_.aclDestroyScalar};
}

template <typename Prepare, typename... Arguments>
void Operators::Launch(const char* name, Prepare* prepare, cann::Enqueue* enqueue,
                       Arguments... arguments) {
  if (!status_.ok()) return;
  uint64_t bytes = 0;
  cann::Executor* executor = nullptr;
  status_ = cann_.Check(prepare(arguments..., &bytes, &executor), name);
  if (!status_.ok()) return;
  status_ = Reserve(scratch_.workspace, bytes);
  if (!status_.ok()) {
    cann_.aclDestroyAclOpExecutor(executor);
    return;
  }
  void* const workspace = bytes == 0 ? nullptr : scratch_.workspace.data();
  status_ = cann_.Check(enqueue(workspace, bytes, executor, stream_.handle()), name);
}

void Operators::Add(const Tensor& a, const Tensor& b, const Tensor& out) {
  Launch("aclnnAdd", cann_.aclnnAddGetWorkspaceSize, cann_.aclnnAdd, Describe(a).get(),
         Describe(b).get(), One().get(), Describe(out).get());
}

// With a bias of one dimension and both factors 1, CANN adds it inside the product's own kernel.
Tensor Operators::Linear(const Tensor& in, const Tensor& weights, const Tensor& bias) {
  Tensor out = New({in.dims[0], weights.dims[0]});
  Launch("aclnnAddmm", cann_.aclnnAddmmGetWorkspaceSize, cann_.aclnnAddmm, Describe(bias).get(),
         Describe(in).get(), Describe(weights.Transposed()).get(), One().get(), One().get(),
         Describe(out).get(), kKeepDataType);
  return out;
}

Tensor Operators::BatchProduct(const Tensor& left, const Tensor& right) {
  Tensor out = New({left.dims[0], left.dims[1], right.dims[2]});
  Launch("aclnnBatchMatMul", cann_.aclnnBatchMatMulGetWorkspaceSize, cann_.aclnnBatchMatMul,
         Describe(left).get(), Describe(right).get(), Describe(out).get(), kKeepDataType);
  return out;
}

Tensor Operators::Rows(const Tensor& table, const Tensor& ids) {
  Dims dims = ids.dims;
  dims.push_back(table.dims[1]);
  Tensor out = New(dims);
  Launch("aclnnEmbedding", cann_.aclnnEmbeddingGetWorkspaceSize, cann_.aclnnEmbedding,
         Describe(table).get(), Describe(ids).get(), Describe(out).get());
  return out;
}

Tensor Operators::Permute(const Tensor& in, const Dims& order) {
  Dims dims;
  for (const int64_t from : order) dims.push_back(in.dims[from]);
  Tensor out = New(dims);
  Launch("aclnnPermute", cann_.aclnnPermuteGetWorkspaceSize, cann_.aclnnPermute, Describe(in).get(),
         Describe(order).get(), Describe(out).get());
  return out;
}

Tensor Operators::Relu(const Tensor& in) {
  Tensor out = New(in.dims);
  Launch("aclnnRelu", cann_.aclnnReluGetWorkspaceSize, cann_.aclnnRelu, Describe(in).get(),
         Describe(out).get());
  return out;
}

Tensor Operators::Normalise(const Tensor& in, const Tensor& gain, const Tensor& shift,
                            double epsilon) {
  Tensor out = New(in.dims);
  Launch("aclnnLayerNorm", cann_.aclnnLayerNormGetWorkspaceSize, cann_.aclnnLayerNorm,
         Describe(in).get(), Describe(gain.dims).get(), Describe(gain).get(), Describe(shift).get(),
         epsilon, Describe(out).get(), /*mean=*/nullptr, /*rstd=*/nullptr);
  return out;
}

Tensor Operators::Softmax(const Tensor& in) {
  Tensor out = New(in.dims);
  Launch("aclnnSoftmax", cann_.aclnnSoftmaxGetWorkspaceSize, cann_.aclnnSoftmax, Describe(in).get(),
         std::ssize(in.dims) - 1, Describe(out).get());
  return out;
}

}  // namespace sparsecore::ascend
