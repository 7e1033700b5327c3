// libopapi_math.so, and half of libopapi.so.

#include <algorithm>
#include <numeric>

#include "tests/cann_double/two_phases.h"

namespace cann_double {
namespace {

Computation Sum(const Tensor& a, const Tensor& b, float factor, const Tensor& out) {
  const auto compute = [=] {
    Values sums = Load(a);
    const Values terms = Load(b);
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += factor * terms[i];
    return sums;
  };
  return {out, compute};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CANN's.
extern "C" {

int aclnnAddGetWorkspaceSize(const void* self, const void* other, const void* alpha, void* out,
                             uint64_t* size, void** executor) {
  return FirstPhase("aclnnAdd", size, executor, [&](Arguments& arguments) {
    const Tensor a = arguments.In(self, 0, kHalfOrFloat);
    const Tensor b = arguments.In(other, 0, a.type);
    const Dims dims = Elements(a.dims) > Elements(b.dims) ? a.dims : b.dims;
    return Sum(BroadcastTo(a, dims), BroadcastTo(b, dims), arguments.Scalar(alpha),
               arguments.Out(out, dims, a.type));
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnAdd)

int aclnnInplaceAddGetWorkspaceSize(const void* self, const void* other, const void* alpha,
                                    uint64_t* size, void** executor) {
  return FirstPhase("aclnnInplaceAdd", size, executor, [&](Arguments& arguments) {
    const Tensor sum = arguments.InOut(self, kHalfOrFloat);
    return Sum(sum, BroadcastTo(arguments.In(other, 0, sum.type), sum.dims),
               arguments.Scalar(alpha), sum);
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnInplaceAdd)

int aclnnAddcmulGetWorkspaceSize(const void* self, const void* tensor1, const void* tensor2,
                                 const void* value, void* out, uint64_t* size, void** executor) {
  return FirstPhase("aclnnAddcmul", size, executor, [&](Arguments& arguments) {
    const Tensor b = arguments.In(tensor1, 0, kHalfOrFloat);
    const Tensor a = BroadcastTo(arguments.In(self, 0, b.type), b.dims);
    const Tensor c = BroadcastTo(arguments.In(tensor2, 0, b.type), b.dims);
    const auto compute = [=, factor = arguments.Scalar(value)] {
      Values sums = Load(a);
      const Values left = Load(b);
      const Values right = Load(c);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += factor * left[i] * right[i];
      return sums;
    };
    return Computation{arguments.Out(out, b.dims, b.type), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnAddcmul)

int aclnnCastGetWorkspaceSize(const void* self, int type, void* out, uint64_t* size,
                              void** executor) {
  return FirstPhase("aclnnCast", size, executor, [&](Arguments& arguments) {
    const Tensor in = arguments.In(self, 0, kHalfOrFloat);
    return Computation{arguments.Out(out, in.dims, type), [=] { return Load(in); }};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnCast)

int aclnnReduceSumGetWorkspaceSize(const void* self, const void* dims, bool keep_dims, int type,
                                   void* out, uint64_t* size, void** executor) {
  return FirstPhase("aclnnReduceSum", size, executor, [&](Arguments& arguments) {
    const Tensor in = arguments.In(self, 2, type);
    Require(arguments.Integers(dims) == Dims{0} && !keep_dims, kBadArgument,
            "the double sums only columns");
    const auto compute = [=] {
      return Multiply(Values(in.dims[0], 1), Load(in), 1, in.dims[0], in.dims[1]);
    };
    return Computation{arguments.Out(out, {in.dims[1]}, type), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnReduceSum)

int aclnnPermuteGetWorkspaceSize(const void* self, const void* dims, void* out, uint64_t* size,
                                 void** executor) {
  return FirstPhase("aclnnPermute", size, executor, [&](Arguments& arguments) {
    const Dims order = arguments.Integers(dims);
    Dims each(order.size());
    std::iota(each.begin(), each.end(), 0);
    Require(!order.empty() && std::ranges::is_permutation(order, each), kBadArgument,
            "not a permutation");
    const Tensor view = Permuted(arguments.In(self, order.size()), order);
    return Computation{arguments.Out(out, view.dims), [=] { return Load(view); }};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnPermute)

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace cann_double
