// libopapi_nn.so, and the other half of libopapi.so.

#include <algorithm>
#include <cmath>
#include <span>

#include "tests/cann_double/two_phases.h"

namespace cann_double {
namespace {

// Changes each run of the last dimension in place.
template <typename Change>
Values ByRow(const Tensor& tensor, const Change& change) {
  Values values = Load(tensor);
  const auto length = static_cast<size_t>(tensor.dims.back());
  for (size_t start = 0; start < values.size(); start += length) {
    change(std::span(values).subspan(start, length));
  }
  return values;
}

void RequireProduct(const Tensor& left, const Tensor& right, int8_t math_type) {
  Require(left.dims.back() == right.dims.rbegin()[1], kBadArgument, "shapes that do not match");
  Require(math_type >= 0 && math_type <= 2, kBadArgument, "a cubeMathType that is not for fp16");
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CANN's.
extern "C" {

int aclnnEmbeddingGetWorkspaceSize(const void* weight, const void* indices, const void* out,
                                   uint64_t* size, void** executor) {
  return FirstPhase("aclnnEmbedding", size, executor, [&](Arguments& arguments) {
    const Tensor table = arguments.In(weight, 2);
    const Tensor ids = arguments.In(indices, 0, kInt32);
    Dims dims = ids.dims;
    dims.push_back(table.dims[1]);
    return Computation{arguments.Out(out, dims), [=] { return Gather(table, ids); }};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnEmbedding)

int aclnnAddmmGetWorkspaceSize(const void* self, const void* mat1, const void* mat2,
                               const void* beta, const void* alpha, void* out, int8_t math_type,
                               uint64_t* size, void** executor) {
  return FirstPhase("aclnnAddmm", size, executor, [&](Arguments& arguments) {
    const Tensor left = arguments.In(mat1, 2);
    const Tensor right = arguments.In(mat2, 2);
    RequireProduct(left, right, math_type);
    const Dims dims = {left.dims[0], right.dims[1]};
    const Tensor bias = BroadcastTo(arguments.In(self), dims);
    const float of_bias = arguments.Scalar(beta);
    const float of_product = arguments.Scalar(alpha);
    // All transposed, which puts the weights, with their zeros, on the left.
    const auto compute = [=] {
      Values sums = Multiply(Load(Permuted(right, {1, 0})), Load(Permuted(left, {1, 0})), dims[1],
                             left.dims[1], dims[0]);
      const Values terms = Load(Permuted(bias, {1, 0}));
      for (size_t i = 0; i < sums.size(); ++i) sums[i] = of_product * sums[i] + of_bias * terms[i];
      return sums;
    };
    return Computation{Permuted(arguments.Out(out, dims), {1, 0}), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnAddmm)

int aclnnBatchMatMulGetWorkspaceSize(const void* self, const void* mat2, void* out,
                                     int8_t math_type, uint64_t* size, void** executor) {
  return FirstPhase("aclnnBatchMatMul", size, executor, [&](Arguments& arguments) {
    const Tensor left = arguments.In(self, 3);
    const Tensor right = arguments.In(mat2, 3);
    RequireProduct(left, right, math_type);
    Require(left.dims[0] == right.dims[0], kBadArgument, "shapes that do not match");
    const auto compute = [=] {
      return Multiply(Load(left), Load(right), left.dims[1], left.dims[2], right.dims[2]);
    };
    return Computation{arguments.Out(out, {left.dims[0], left.dims[1], right.dims[2]}), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnBatchMatMul)

int aclnnLayerNormGetWorkspaceSize(const void* input, const void* shape, const void* weight,
                                   const void* bias, double epsilon, void* out, void* mean_out,
                                   void* rstd_out, uint64_t* size, void** executor) {
  return FirstPhase("aclnnLayerNorm", size, executor, [&](Arguments& arguments) {
    const Tensor in = arguments.In(input);
    const Tensor gain = arguments.In(weight, 1);
    const Tensor shift = arguments.In(bias, 1);
    const Dims last = {in.dims.back()};
    Require(arguments.Integers(shape) == last && gain.dims == last && shift.dims == last,
            kBadArgument, "shapes that do not match");
    Require(mean_out == nullptr && rstd_out == nullptr, kBadArgument,
            "the double has no such output");
    const auto compute = [=] {
      return ByRow(in, [&, gains = Load(gain), shifts = Load(shift)](std::span<float> row) {
        const auto count = static_cast<float>(row.size());
        float sum = 0;
        for (const float value : row) sum += value;
        const float mean = sum / count;
        float squares = 0;
        for (const float value : row) squares += (value - mean) * (value - mean);
        const float scale = 1 / std::sqrt(squares / count + static_cast<float>(epsilon));
        for (size_t i = 0; i < row.size(); ++i) {
          row[i] = (row[i] - mean) * scale * gains[i] + shifts[i];
        }
      });
    };
    return Computation{arguments.Out(out, in.dims), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnLayerNorm)

int aclnnSoftmaxGetWorkspaceSize(const void* self, int64_t dim, void* out, uint64_t* size,
                                 void** executor) {
  return FirstPhase("aclnnSoftmax", size, executor, [&](Arguments& arguments) {
    const Tensor in = arguments.In(self);
    Require(dim == -1 || dim == std::ssize(in.dims) - 1, kBadArgument, "not the last dimension");
    const auto compute = [=] {
      return ByRow(in, [](std::span<float> row) {
        const float most = std::ranges::max(row);
        float sum = 0;
        for (float& value : row) sum += value = value - most < -80 ? 0 : std::exp(value - most);
        for (float& value : row) value /= sum;
      });
    };
    return Computation{arguments.Out(out, in.dims), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnSoftmax)

int aclnnReluGetWorkspaceSize(const void* self, const void* out, uint64_t* size, void** executor) {
  return FirstPhase("aclnnRelu", size, executor, [&](Arguments& arguments) {
    const Tensor in = arguments.In(self);
    const auto compute = [=] {
      Values values = Load(in);
      // The manual does not say what becomes of NaN, so this is the worse choice: it is hidden.
      for (float& value : values) value = value > 0 ? value : 0;
      return values;
    };
    return Computation{arguments.Out(out, in.dims), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnRelu)

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace cann_double
