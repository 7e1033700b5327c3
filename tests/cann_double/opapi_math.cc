// libopapi_math.so, and half of libopapi.so.

#include <algorithm>
#include <numeric>

#include "tests/cann_double/two_phases.h"

namespace cann_double {

// NOLINTBEGIN(readability-identifier-naming): the names are CANN's.
extern "C" {

int aclnnAddGetWorkspaceSize(const void* self, const void* other, const void* alpha, void* out,
                             uint64_t* size, void** executor) {
  return FirstPhase("aclnnAdd", size, executor, [&](Arguments& arguments) {
    const Tensor a = arguments.In(self);
    const Tensor b = BroadcastTo(arguments.In(other), a.dims);
    const float factor = arguments.Scalar(alpha);
    const auto compute = [=] {
      Values sums = Load(a);
      const Values terms = Load(b);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += factor * terms[i];
      return sums;
    };
    return Computation{arguments.Out(out, a.dims), compute};
  });
}
CANN_DOUBLE_SECOND_PHASE(aclnnAdd)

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
