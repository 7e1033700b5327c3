// libopapi_nn.so, and the other half of libopapi.so.

#include <algorithm>
#include <cmath>
#include <numeric>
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

// A function from the input to the norms, then each row's mean, then its reciprocal deviation.
auto LayerNorm(Arguments& arguments, const Tensor& in, const void* weight, const void* bias,
               double epsilon) {
  const Tensor gain = arguments.In(weight, 1);
  const Tensor shift = arguments.In(bias, 1);
  Require(gain.dims == Dims{in.dims.back()} && shift.dims == gain.dims, kBadArgument,
          "shapes that do not match");
  return [=](Values values) {
    const Values gains = Load(gain);
    const Values shifts = Load(shift);
    const size_t rows = values.size() / gains.size();
    const auto count = static_cast<float>(gains.size());
    values.resize(values.size() + 2 * rows);
    for (size_t index = 0; index < rows; ++index) {
      const auto row = std::span(values).subspan(index * gains.size(), gains.size());
      const float mean = std::reduce(row.begin(), row.end()) / count;
      for (float& value : row) value -= mean;
      const float squares = std::transform_reduce(row.begin(), row.end(), row.begin(), 0.0F);
      const float scale = 1 / std::sqrt(squares / count + static_cast<float>(epsilon));
      for (size_t i = 0; i < row.size(); ++i) row[i] = row[i] * scale * gains[i] + shifts[i];
      values[rows * gains.size() + index] = mean;
      values[rows * gains.size() + rows + index] = scale;
    }
    return values;
  };
}

void RequireProduct(const Tensor& left, const Tensor& right, int8_t math_type) {
  Require(left.dims.back() == right.dims.rbegin()[1], kBadArgument, "shapes that do not match");
  Require(math_type >= 0 && math_type <= 2, kBadArgument, "a cubeMathType that is not for fp16");
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CANN's.
extern "C" {

int aclnnEmbeddingBagGetWorkspaceSize(const void* weight, const void* indices, const void* offsets,
                                      bool by_frequency, int64_t mode, bool sparse,
                                      const void* per_sample_weights, bool include_last_offset,
                                      int64_t padding_id, void* out, void* offset_to_bag,
                                      void* bag_size, void* max_indices, uint64_t* size,
                                      void** executor) {
  return FirstPhase("aclnnEmbeddingBag", size, executor, [&](Arguments& arguments) {
    Require(!by_frequency && !sparse && mode == 0 && !include_last_offset, kBadArgument,
            "not a plain weighted sum");
    const Tensor table = arguments.In(weight, 2, kHalfOrFloat);
    const Tensor entries = arguments.In(indices, 1, kInt32);
    const Tensor bags = arguments.In(offsets, 1, kInt32);
    const Tensor factors = arguments.In(per_sample_weights, 1, table.type);
    Require(factors.dims == entries.dims, kBadArgument, "shapes that do not match");
    arguments.Out(offset_to_bag, entries.dims, kInt32);
    for (void* const each : {bag_size, max_indices}) arguments.Out(each, bags.dims, kInt32);
    const auto compute = [=] {
      const Dims ids = LoadIds(entries, table.dims[0]);
      const Values weights = Load(factors);
      Dims starts = LoadIds(bags, entries.dims[0]);
      starts.push_back(entries.dims[0]);
      std::vector<WeightedRow> terms;
      for (int64_t bag = 0; bag < bags.dims[0]; ++bag) {
        Require(starts[0] == 0 && starts[bag] < starts[bag + 1], kVectorFault,
                "an empty bag, which the manual leaves open");
        for (int64_t i = starts[bag]; i < starts[bag + 1]; ++i) {
          if (ids[i] != padding_id) terms.push_back({bag, ids[i], weights[i]});
        }
      }
      return SumRows(table, terms, bags.dims[0]);
    };
    return Computation{arguments.Out(out, {bags.dims[0], table.dims[1]}, table.type), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnEmbeddingBag)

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
    Require(arguments.Integers(shape) == Dims{in.dims.back()}, kBadArgument,
            "shapes that do not match");
    const auto norm = LayerNorm(arguments, in, weight, bias, epsilon);
    Computation computation = {arguments.Out(out, in.dims), [=] { return norm(Load(in)); }};
    if (mean_out != nullptr || rstd_out != nullptr) {
      computation.more_outs = {arguments.Out(mean_out, {in.dims[0], 1}),
                               arguments.Out(rstd_out, {in.dims[0], 1})};
    }
    return computation;
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnLayerNorm)

int aclnnAddLayerNormGetWorkspaceSize(const void* x1, const void* x2, const void* gamma,
                                      const void* beta, const void* bias, double epsilon,
                                      bool also_sum, const void* y_out, const void* mean_out,
                                      const void* rstd_out, const void* x_out, uint64_t* size,
                                      void** executor) {
  return FirstPhase("aclnnAddLayerNorm", size, executor, [&](Arguments& arguments) {
    const Tensor a = arguments.In(x1, 2);
    const Tensor b = arguments.In(x2, 2);
    Require(a.dims == b.dims, kBadArgument, "shapes that do not match");
    Require(epsilon == 1e-5 && bias == nullptr && also_sum, kBadArgument,
            "an epsilon or a form that it lacks");
    const auto compute = [=, norm = LayerNorm(arguments, a, gamma, beta, epsilon)] {
      Values sums = Load(a);
      const Values terms = Load(b);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += terms[i];
      Values all = norm(sums);
      all.insert(all.end(), sums.begin(), sums.end());
      return all;
    };
    return Computation{
        arguments.Out(y_out, a.dims),
        compute,
        {arguments.Out(mean_out, {a.dims[0], 1}, kFloat),
         arguments.Out(rstd_out, {a.dims[0], 1}, kFloat), arguments.Out(x_out, a.dims)}};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnAddLayerNorm)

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
