#include "engine/backend/ascend/cann/operators.h"

#include <functional>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"

namespace sparsecore::ascend {
namespace {

// The products' `cubeMathType`. No public header names it; each operator's manual does.
constexpr int8_t kKeepDataType = 0;

template <typename T>
auto Raw(const T& argument) {
  if constexpr (requires { argument.get(); }) {
    return argument.get();
  } else {
    return argument;
  }
}

int64_t LastDim(const Tensor& tensor) { return std::ssize(tensor.dims) - 1; }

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
  return Part(index * elements() / dims[0], {dims.begin() + 1, dims.end()});
}

Tensor Tensor::Part(int64_t start, Dims to) const {
  Tensor part = Reshaped(std::move(to));
  if (data != nullptr) part.data += Reshaped({start}).bytes();
  return part;
}

Tensor Tensor::First(int64_t count) const {
  Tensor part = *this;
  part.dims[0] = count;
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

Owned<const cann::Scalar> Operators::Describe(Scalar scalar) const {
  return {cann_.aclCreateScalar(&scalar.value, cann::DataType::kFloat), cann_.aclDestroyScalar};
}

template <typename Prepare, typename... Arguments>
void Operators::Launch(const char* name, Prepare* prepare, cann::Enqueue* enqueue,
                       const Arguments&... arguments) {
  if (status_.ok() && (prepare == nullptr || enqueue == nullptr)) {
    status_ = absl::FailedPreconditionError(absl::StrCat("this CANN has no ", name));
  }
  if (!status_.ok()) return;
  uint64_t bytes = 0;
  cann::Executor* executor = nullptr;
  // The descriptors must outlive the second call.
  const auto describe = [this]<typename T>(const T& argument) {
    if constexpr (std::is_same_v<T, Tensor> || std::is_same_v<T, Dims> ||
                  std::is_same_v<T, Scalar>) {
      return Describe(argument);
    } else {
      return argument;
    }
  };
  const std::tuple described = {describe(arguments)...};
  const auto call = [&](const auto&... each) { return prepare(Raw(each)..., &bytes, &executor); };
  status_ = cann_.Check(std::apply(call, described), name);
  if (!status_.ok()) return;
  status_ = Reserve(scratch_.workspace, bytes);
  if (!status_.ok()) {
    cann_.aclDestroyAclOpExecutor(executor);
    return;
  }
  void* const workspace = bytes == 0 ? nullptr : scratch_.workspace.data();
  status_ = cann_.Check(enqueue(workspace, bytes, executor, stream_.handle()), name);
}

#define SC_LAUNCH(name, ...) Launch(#name, cann_.name##GetWorkspaceSize, cann_.name, __VA_ARGS__)

Tensor Operators::Add(const Tensor& a, const Tensor& b, float factor) {
  Tensor out = New(a.elements() > b.elements() ? a.dims : b.dims, a.type);
  AddInto(a, b, factor, out);
  return out;
}

void Operators::AddInto(const Tensor& a, const Tensor& b, float factor, const Tensor& out) {
  SC_LAUNCH(aclnnAdd, a, b, Scalar{factor}, out);
}

// With a bias of one dimension and both factors 1, CANN adds it inside the product's own kernel.
Tensor Operators::Linear(const Tensor& in, const Tensor& weights, const Tensor& bias) {
  Tensor out = New({in.dims[0], weights.dims[0]});
  SC_LAUNCH(aclnnAddmm, bias, in, weights.Transposed(), Scalar{1}, Scalar{1}, out, kKeepDataType);
  return out;
}

Tensor Operators::BatchProduct(const Tensor& left, const Tensor& right) {
  Tensor out = New({left.dims[0], left.dims[1], right.dims[2]});
  BatchProductInto(left, right, out);
  return out;
}

void Operators::BatchProductInto(const Tensor& left, const Tensor& right, const Tensor& out) {
  SC_LAUNCH(aclnnBatchMatMul, left, right, out, kKeepDataType);
}

Tensor Operators::SumBags(const Tensor& table, const DeviceBags& bags, int64_t skipped) {
  constexpr int64_t kSum = 0;
  Tensor out = New({bags.offsets.elements(), table.dims[1]}, table.type);
  const Scope scope(*this);  // Of three results that nothing reads.
  const Tensor bag_of_entry = New(bags.ids.dims, cann::DataType::kInt32);
  const Tensor sizes = New(bags.offsets.dims, cann::DataType::kInt32);
  const Tensor largest = New(bags.offsets.dims, cann::DataType::kInt32);
  SC_LAUNCH(aclnnEmbeddingBag, table, bags.ids, bags.offsets, /*scaleGradByFreq=*/false, kSum,
            /*sparse=*/false, bags.weights, /*includeLastOffset=*/false, skipped, out, bag_of_entry,
            sizes, largest);
  return out;
}

void Operators::Gather(GatherKernel* kernel, const GatherArguments& arguments) {
  if (!status_.ok()) return;
  // A launch returns nothing, and leaves its error with the thread. Reading that clears it.
  cann_.aclrtGetLastError(cann::ErrorLevel::kThread);
  kernel(&arguments, stream_.handle());
  status_ = cann_.Check(cann_.aclrtGetLastError(cann::ErrorLevel::kThread), "our gather kernel");
}

Tensor Operators::Permute(const Tensor& in, const Dims& order) {
  Dims dims;
  for (const int64_t from : order) dims.push_back(in.dims[from]);
  Tensor out = New(dims);
  SC_LAUNCH(aclnnPermute, in, order, out);
  return out;
}

Tensor Operators::Relu(const Tensor& in) {
  Tensor out = New(in.dims);
  SC_LAUNCH(aclnnRelu, in, out);
  return out;
}

Tensor Operators::Softmax(const Tensor& in) {
  Tensor out = New(in.dims);
  SC_LAUNCH(aclnnSoftmax, in, LastDim(in), out);
  return out;
}

void Operators::NormaliseInto(const Tensor& in, const NormScale& scale, const Tensor& out) {
  SC_LAUNCH(aclnnLayerNorm, in, scale.ones.dims, scale.ones, scale.zeros, kNormEpsilon, out,
            /*mean=*/nullptr, /*rstd=*/nullptr);
}

void Operators::AddAndNormalise(const Tensor& a, const Tensor& b, const NormScale& scale,
                                const Tensor& sum, const Tensor& out) {
  constexpr double kOnlyEpsilon = 1e-5;  // That this operator takes.
  static_assert(static_cast<float>(kOnlyEpsilon) == kNormEpsilon);
  const Scope scope(*this);
  const Tensor mean = New({a.dims[0], 1}, cann::DataType::kFloat);
  const Tensor reciprocal_deviation = New(mean.dims, mean.type);
  SC_LAUNCH(aclnnAddLayerNorm, a, b, scale.ones, scale.zeros, /*bias=*/nullptr, kOnlyEpsilon,
            /*additionalOutput=*/true, out, mean, reciprocal_deviation, sum);
}

NormTrace Operators::Normalise(const Tensor& in, const NormScale& scale) {
  NormTrace norm = {in, New(in.dims), New({in.dims[0], 1}), New({in.dims[0], 1})};
  SC_LAUNCH(aclnnLayerNorm, in, scale.ones.dims, scale.ones, scale.zeros, kNormEpsilon, norm.out,
            norm.mean, norm.reciprocal_deviation);
  return norm;
}

Tensor Operators::NormaliseBackward(const NormTrace& norm, const NormScale& scale,
                                    const Tensor& d_out) {
  constexpr bool kOnlyTheInputs[] = {true, false, false};
  const Owned<const cann::BoolArray> wanted = {cann_.aclCreateBoolArray(kOnlyTheInputs, 3),
                                               cann_.aclDestroyBoolArray};
  Tensor d_in = New(d_out.dims);
  SC_LAUNCH(aclnnLayerNormBackward, d_out, norm.in, scale.ones.dims, norm.mean,
            norm.reciprocal_deviation, scale.ones, scale.zeros, wanted.get(), d_in, nullptr,
            nullptr);
  return d_in;
}

Tensor Operators::SoftmaxBackward(const Tensor& out, const Tensor& d_out) {
  Tensor d_in = New(out.dims);
  SC_LAUNCH(aclnnSoftmaxBackward, d_out, out, LastDim(out), d_in);
  return d_in;
}

Tensor Operators::ReluBackward(const Tensor& out, const Tensor& d_out) {
  Tensor d_in = New(out.dims);
  SC_LAUNCH(aclnnThresholdBackward, d_out, out, Scalar{0}, d_in);
  return d_in;
}

Tensor Operators::Cast(const Tensor& in, cann::DataType type) {
  Tensor out = New(in.dims, type);
  SC_LAUNCH(aclnnCast, in, type, out);
  return out;
}

Tensor Operators::AddProduct(const Tensor& a, const Tensor& b, const Tensor& c, float factor) {
  Tensor out = New(b.dims, b.type);
  SC_LAUNCH(aclnnAddcmul, a, b, c, Scalar{factor}, out);
  return out;
}

void Operators::Accumulate(const Tensor& sum, const Tensor& term) {
  SC_LAUNCH(aclnnInplaceAdd, sum, term, Scalar{1});
}

void Operators::SumColumns(const Tensor& in, const Tensor& out) {
  SC_LAUNCH(aclnnReduceSum, in, Dims{0}, /*keepDims=*/false, out.type, out);
}

Tensor Operators::Rows(const Tensor& table, const Tensor& ids) {
  Tensor out = New({ids.dims[0], table.dims[1]}, table.type);
  SC_LAUNCH(aclnnEmbedding, table, ids, out);
  return out;
}

void Operators::PutRows(const Tensor& table, const Tensor& ids, const Tensor& rows) {
  SC_LAUNCH(aclnnInplaceIndexCopy, table, /*dim=*/0, ids, rows);
}

void Operators::Adam(const Tensor& weights, const Tensor& mean, const Tensor& variance,
                     const Tensor& gradient, const AdamStep& step, const Tensor& late_step) {
  const float weight_decay = step.rate > 0 ? (1 - step.shrink) / step.rate : 0;
  SC_LAUNCH(aclnnApplyAdamWV2, weights, mean, variance, /*maxGradNorm=*/nullptr, gradient,
            late_step, step.rate, step.mean_decay, step.variance_decay, weight_decay, step.epsilon,
            /*amsgrad=*/false, /*maximize=*/false);
}

#undef SC_LAUNCH

}  // namespace sparsecore::ascend
