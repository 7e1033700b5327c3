// The operators of libopapi_nn.so that only training uses.

#include <cmath>
#include <numeric>
#include <set>

#include "tests/cann_double/two_phases.h"

namespace cann_double {
namespace {

Tensor Like(Arguments& arguments, const void* handle, const Tensor& other) {
  Tensor tensor = arguments.In(handle, other.dims.size(), other.type);
  Require(tensor.dims == other.dims, kBadArgument, "shapes that do not match");
  return tensor;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CANN's.
extern "C" {

int aclnnEmbeddingGetWorkspaceSize(const void* weight, const void* indices, const void* out,
                                   uint64_t* size, void** executor) {
  return FirstPhase("aclnnEmbedding", size, executor, [&](Arguments& arguments) {
    const Tensor table = arguments.In(weight, 2, kHalfOrFloat);
    const Tensor ids = arguments.In(indices, 1, kInt32);
    return Computation{arguments.Out(out, {ids.dims[0], table.dims[1]}, table.type),
                       [=] { return LoadRows(table, LoadIds(ids, table.dims[0])); }};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnEmbedding)

int aclnnInplaceIndexCopyGetWorkspaceSize(void* self, int64_t dim, const void* index,
                                          const void* source, uint64_t* size, void** executor) {
  return FirstPhase("aclnnInplaceIndexCopy", size, executor, [&](Arguments& arguments) {
    const Tensor table = arguments.InOut(self, kHalfOrFloat);
    const Tensor places = arguments.In(index, 1, kInt32);
    const Tensor rows = arguments.In(source, 2, table.type);
    Require(dim == 0 && table.dims.size() == 2 && rows.dims == Dims{places.dims[0], table.dims[1]},
            kBadArgument, "shapes that do not match");
    const auto store = [=](const Values& values) {
      const Dims ids = LoadIds(places, table.dims[0]);
      Require(std::set(ids.begin(), ids.end()).size() == ids.size(), kVectorFault,
              "an id twice, in no set order");
      StoreRows(values, table, ids);
    };
    return Computation{.out = table, .compute = [=] { return Load(rows); }, .store = store};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnInplaceIndexCopy)

int aclnnLayerNormBackwardGetWorkspaceSize(const void* grad_out, const void* input,
                                           const void* shape, const void* mean, const void* rstd,
                                           const void* weight, const void* bias,
                                           const void* output_mask, void* grad_input,
                                           void* /*grad_weight*/, void* /*grad_bias*/,
                                           uint64_t* size, void** executor) {
  return FirstPhase("aclnnLayerNormBackward", size, executor, [&](Arguments& arguments) {
    const Tensor d_out = arguments.In(grad_out, 2);
    const Tensor in = Like(arguments, input, d_out);
    const Tensor means = Like(arguments, mean, {.dims = {in.dims[0], 1}});
    const Tensor scales = Like(arguments, rstd, means);
    const Tensor gain = Like(arguments, weight, {.dims = {in.dims[1]}});
    Like(arguments, bias, gain);
    Require(arguments.Integers(shape) == gain.dims, kBadArgument, "shapes that do not match");
    Require(arguments.Flags(output_mask) == std::vector{true, false, false}, kBadArgument,
            "the double has no such output");
    const auto compute = [=, width = in.dims[1]] {
      Values d = Load(d_out);
      Values x = Load(in);
      const Values centres = Load(means);
      const Values factors = Load(scales);
      const Values gains = Load(gain);
      for (int64_t row = 0; row < in.dims[0]; ++row) {
        float* const slopes = &d[row * width];
        float* const norms = &x[row * width];
        for (int64_t i = 0; i < width; ++i) {
          slopes[i] *= gains[i];
          norms[i] = (norms[i] - centres[row]) * factors[row];
        }
        const float level = std::reduce(slopes, slopes + width) / static_cast<float>(width);
        const float tilt =
            std::transform_reduce(slopes, slopes + width, norms, 0.0F) / static_cast<float>(width);
        for (int64_t i = 0; i < width; ++i) {
          slopes[i] = (slopes[i] - level - tilt * norms[i]) * factors[row];
        }
      }
      return d;
    };
    return Computation{arguments.Out(grad_input, in.dims), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnLayerNormBackward)

int aclnnSoftmaxBackwardGetWorkspaceSize(const void* grad_output, const void* output, int64_t dim,
                                         void* out, uint64_t* size, void** executor) {
  return FirstPhase("aclnnSoftmaxBackward", size, executor, [&](Arguments& arguments) {
    const Tensor d_out = arguments.In(grad_output);
    const Tensor shares = Like(arguments, output, d_out);
    Require(dim == std::ssize(d_out.dims) - 1, kBadArgument, "not the last dimension");
    const auto compute = [=, length = d_out.dims.back()] {
      Values d = Load(d_out);
      const Values y = Load(shares);
      for (int64_t start = 0; start < std::ssize(d); start += length) {
        const float sum = std::transform_reduce(&d[start], &d[start] + length, &y[start], 0.0F);
        for (int64_t i = start; i < start + length; ++i) d[i] = (d[i] - sum) * y[i];
      }
      return d;
    };
    return Computation{arguments.Out(out, d_out.dims), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnSoftmaxBackward)

int aclnnThresholdBackwardGetWorkspaceSize(const void* grad_output, const void* self,
                                           const void* threshold, void* out, uint64_t* size,
                                           void** executor) {
  return FirstPhase("aclnnThresholdBackward", size, executor, [&](Arguments& arguments) {
    const Tensor d_out = arguments.In(grad_output);
    const auto compute = [=, in = Like(arguments, self, d_out),
                          least = arguments.Scalar(threshold)] {
      Values d = Load(d_out);
      const Values x = Load(in);
      for (size_t i = 0; i < d.size(); ++i) d[i] = x[i] > least ? d[i] : 0;
      return d;
    };
    return Computation{arguments.Out(out, d_out.dims), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnThresholdBackward)

int aclnnApplyAdamWV2GetWorkspaceSize(void* var, void* m, void* v, void* max_grad_norm,
                                      const void* grad, const void* step, float rate, float beta1,
                                      float beta2, float weight_decay, float epsilon, bool amsgrad,
                                      bool maximise, uint64_t* size, void** executor) {
  return FirstPhase("aclnnApplyAdamWV2", size, executor, [&](Arguments& arguments) {
    Require(max_grad_norm == nullptr && !amsgrad && !maximise, kBadArgument,
            "the double has only plain AdamW");
    const Tensor gradient = arguments.In(grad, 0, kFloat);
    const Tensor weights = arguments.Out(var, gradient.dims, kFloat);
    const Tensor means = arguments.Out(m, gradient.dims, kFloat);
    const Tensor variances = arguments.Out(v, gradient.dims, kFloat);
    const auto compute = [=, count = Like(arguments, step, {.dims = {1}, .type = kFloat})] {
      const float steps = Load(count).front() + 1;
      const float of_mean = 1 - std::pow(beta1, steps);
      const float of_variance = 1 - std::pow(beta2, steps);
      const Values g = Load(gradient);
      Values w = Load(weights);
      Values mean = Load(means);
      Values variance = Load(variances);
      for (size_t i = 0; i < g.size(); ++i) {
        mean[i] = beta1 * mean[i] + (1 - beta1) * g[i];
        variance[i] = beta2 * variance[i] + (1 - beta2) * g[i] * g[i];
        w[i] -= rate * (mean[i] / of_mean / (std::sqrt(variance[i] / of_variance) + epsilon) +
                        weight_decay * w[i]);
      }
      for (const Values* more : {&mean, &variance}) w.insert(w.end(), more->begin(), more->end());
      return w;
    };
    return Computation{weights, compute, {means, variances}};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnApplyAdamWV2)

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace cann_double
