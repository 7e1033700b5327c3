// Highway includes this file again for each instruction set, and picks one at run time.
#include "engine/kernels/kernels.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/fast_kernels.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on

#include "engine/kernels/attention-inl.h"
#include "engine/kernels/embedding-inl.h"
#include "engine/kernels/int8_product-inl.h"
#include "engine/kernels/product-inl.h"
#include "engine/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sparsecore::HWY_NAMESPACE {

const Kernels* TargetKernels() {
  static constexpr Kernels kKernels = {
      .embed = Embed,
      .embed_backward = EmbedBackward,
      .transpose = Transpose,
      .sparse_product = Product<false>,
      .dense_product = Product<true>,
      .int8_product = kInt8Product,
      .product_backward_input = ProductBackwardInput,
      .product_backward_weights = ProductBackwardWeights,
      .relu_backward = ReluBackward,
      .normalise = Normalise,
      .normalise_backward = NormaliseBackward,
      .attend = Attend,
      .attend_backward = AttendBackward,
      .attend_cls = AttendCls,
      .attend_cls_backward = AttendClsBackward,
      .adam = Adam,
      .packed_adam = PackedAdam,
  };
  return &kKernels;
}

const char* TargetName() { return hwy::TargetName(HWY_TARGET); }

}  // namespace sparsecore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsecore {

HWY_EXPORT(TargetKernels);
HWY_EXPORT(TargetName);

const Kernels& FastKernels() { return *HWY_DYNAMIC_DISPATCH(TargetKernels)(); }
const char* FastKernelsTarget() { return HWY_DYNAMIC_DISPATCH(TargetName)(); }

}  // namespace sparsecore
#endif
