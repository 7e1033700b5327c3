// Compiles only if api.h agrees with the headers of the toolkit in SPARSECORE_CANN_DIR. It holds no
// code.

#include <acl/acl.h>
#include <acl/error_codes/rt_error_codes.h>
#include <aclnn/acl_meta.h>
#include <aclnnop/aclnn_add.h>
#include <aclnnop/aclnn_add_layer_norm.h>
#include <aclnnop/aclnn_addcmul.h>
#include <aclnnop/aclnn_addmm.h>
#include <aclnnop/aclnn_apply_adam_w_v2.h>
#include <aclnnop/aclnn_batch_matmul.h>
#include <aclnnop/aclnn_cast.h>
#include <aclnnop/aclnn_embedding.h>
#include <aclnnop/aclnn_embedding_bag.h>
#include <aclnnop/aclnn_index_copy.h>
#include <aclnnop/aclnn_layer_norm.h>
#include <aclnnop/aclnn_layer_norm_backward.h>
#include <aclnnop/aclnn_permute.h>
#include <aclnnop/aclnn_reduce_sum.h>
#include <aclnnop/aclnn_relu.h>
#include <aclnnop/aclnn_softmax.h>
#include <aclnnop/aclnn_softmax_backward.h>
#include <aclnnop/aclnn_threshold_backward.h>
#include <opdev/op_errno.h>

#include <cstddef>
#include <type_traits>

#include "engine/backend/ascend/cann/api.h"

namespace sparsecore::cann {
namespace {

// One of our types, as CANN spells it.
template <typename T>
struct Theirs : std::type_identity<T> {};
template <typename T>
using TheirsT = typename Theirs<T>::type;

template <typename T>
struct Theirs<T*> : std::type_identity<TheirsT<T>*> {};
template <typename T>
struct Theirs<const T> : std::type_identity<const TheirsT<T>> {};
template <typename Result, typename... Arguments>
struct Theirs<Result(Arguments...)> : std::type_identity<TheirsT<Result>(TheirsT<Arguments>...)> {};

template <>
struct Theirs<Tensor> : std::type_identity<aclTensor> {};
template <>
struct Theirs<Scalar> : std::type_identity<aclScalar> {};
template <>
struct Theirs<IntArray> : std::type_identity<aclIntArray> {};
template <>
struct Theirs<BoolArray> : std::type_identity<aclBoolArray> {};
template <>
struct Theirs<BadMemory> : std::type_identity<aclrtMemUceInfo> {};
template <>
struct Theirs<ErrorLevel> : std::type_identity<aclrtLastErrLevel> {};
template <>
struct Theirs<CaptureMode> : std::type_identity<aclmdlRICaptureMode> {};
template <>
struct Theirs<Executor> : std::type_identity<aclOpExecutor> {};
template <>
struct Theirs<DataType> : std::type_identity<aclDataType> {};
template <>
struct Theirs<Format> : std::type_identity<aclFormat> {};
template <>
struct Theirs<MallocPolicy> : std::type_identity<aclrtMemMallocPolicy> {};
template <>
struct Theirs<CopyKind> : std::type_identity<aclrtMemcpyKind> {};

#define SC_CANN_CHECK(name, ...) \
  static_assert(std::is_same_v<TheirsT<__VA_ARGS__>, decltype(::name)>, #name " differs");
SC_CANN_FUNCTIONS(SC_CANN_CHECK)
SC_CANN_OPTIONAL_FUNCTIONS(SC_CANN_CHECK)

static_assert(sizeof(BadMemory) == sizeof(aclrtMemUceInfo));
static_assert(offsetof(BadMemory, bytes) == offsetof(aclrtMemUceInfo, len));
static_assert(kMostBadMemory == MAX_MEM_UCE_INFO_ARRAY_SIZE);

template <typename Enum>
constexpr bool Same(Enum ours, TheirsT<Enum> theirs) {
  return sizeof(ours) == sizeof(theirs) &&
         static_cast<int64_t>(ours) == static_cast<int64_t>(theirs);
}

static_assert(Same(DataType::kFloat, ACL_FLOAT));
static_assert(Same(DataType::kHalf, ACL_FLOAT16));
static_assert(Same(DataType::kInt32, ACL_INT32));
static_assert(Same(Format::kNd, ACL_FORMAT_ND));
static_assert(Same(MallocPolicy::kHugeFirst, ACL_MEM_MALLOC_HUGE_FIRST));
static_assert(Same(CopyKind::kToDevice, ACL_MEMCPY_HOST_TO_DEVICE));
static_assert(Same(CopyKind::kToHost, ACL_MEMCPY_DEVICE_TO_HOST));
static_assert(Same(ErrorLevel::kThread, ACL_RT_THREAD_LEVEL));
static_assert(Same(CaptureMode::kThreadLocal, ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL));

static_assert(kSuccess == ACL_SUCCESS);
static_assert(kSuccess == ACLNN_SUCCESS);
static_assert(kAlreadyInitialised == ACL_ERROR_REPEAT_INITIALIZE);
static_assert(kBadDeviceId == ACL_ERROR_RT_INVALID_DEVICEID);
static_assert(kNoContext == ACL_ERROR_RT_CONTEXT_NULL);
static_assert(kStreamOfAnotherContext == ACL_ERROR_RT_STREAM_CONTEXT);
static_assert(kNullArgument == ACLNN_ERR_PARAM_NULLPTR);
static_assert(kInvalidArgument == ACLNN_ERR_PARAM_INVALID);
static_assert(kOutOfMemory == ACL_ERROR_RT_MEMORY_ALLOCATION);
static_assert(kNoDevice == ACL_ERROR_RT_NO_DEVICE);
static_assert(kHeartbeatLost == ACL_ERROR_RT_LOST_HEARTBEAT);
static_assert(kCoreTimeout == ACL_ERROR_RT_AICORE_TIMEOUT);
static_assert(kCoreFault == ACL_ERROR_RT_AICORE_EXCEPTION);
static_assert(kVectorFault == ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
static_assert(kSyncTimeout == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
static_assert(kMemoryFault == ACL_ERROR_RT_DEVICE_MEM_ERROR);
static_assert(kDriverError == ACL_ERROR_RT_DRV_INTERNAL_ERROR);
static_assert(kKernelMissing == ACLNN_ERR_INNER_FIND_KERNEL_ERROR);
static_assert(kOppPathUnset == ACLNN_ERR_INNER_OPP_PATH_NOT_FOUND);
static_assert(kKernelPackageMissing == ACLNN_ERR_INNER_OPP_KERNEL_PKG_NOT_FOUND);

}  // namespace
}  // namespace sparsecore::cann
