#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_API_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_API_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

// The part of CANN's C interface that SparseCore calls. It is declared here so that the build needs
// no toolkit; header_check.cc holds every line of it against a toolkit's own headers.
namespace sparsecore::cann {

using Code = int32_t;
using Context = void*;
using Stream = void*;
using Graph = void*;
struct Tensor;
struct Scalar;
struct IntArray;
struct BoolArray;
struct Executor;

enum class DataType : int32_t { kFloat = 0, kHalf = 1, kInt32 = 3 };
enum class Format : int32_t { kNd = 2 };
enum class MallocPolicy : int32_t { kHugeFirst = 0 };
enum class CopyKind : int32_t { kToDevice = 1, kToHost = 2 };
enum class ErrorLevel : int32_t { kThread = 0 };
enum class CaptureMode : int32_t { kThreadLocal = 1 };

// Memory with an error that the hardware could not correct.
struct BadMemory {
  void* address;
  size_t bytes;
  size_t reserved[14];
};
inline constexpr size_t kMostBadMemory = 128;

inline constexpr Code kSuccess = 0;
inline constexpr Code kAlreadyInitialised = 100002;
inline constexpr Code kBadDeviceId = 107001;
inline constexpr Code kNoContext = 107002;
inline constexpr Code kStreamOfAnotherContext = 107003;
inline constexpr Code kNullArgument = 161001;
inline constexpr Code kInvalidArgument = 161002;
inline constexpr Code kOutOfMemory = 207001;
inline constexpr Code kNoDevice = 207004;
inline constexpr Code kHeartbeatLost = 507010;
inline constexpr Code kCoreTimeout = 507014;
inline constexpr Code kCoreFault = 507015;
inline constexpr Code kVectorFault = 507035;
inline constexpr Code kSyncTimeout = 507046;
inline constexpr Code kMemoryFault = 507053;
inline constexpr Code kDriverError = 507899;
inline constexpr Code kKernelMissing = 561003;
inline constexpr Code kOppPathUnset = 561107;
inline constexpr Code kKernelPackageMissing = 561112;

// An operator is two calls. The first takes its arguments, and gives the size of the workspace that
// it needs and an executor. The second enqueues that executor, which runs once and frees itself.
template <typename... Arguments>
using Prepare = Code(Arguments..., uint64_t*, Executor**);
using Enqueue = Code(void*, uint64_t, Executor*, Stream);

using In = const Tensor*;
using Out = Tensor*;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is pasted.
#define SC_CANN_OPERATOR(X, name, ...) \
  X(name##GetWorkspaceSize, Prepare<__VA_ARGS__>) X(name, Enqueue)

// X(name, type) for each function that scoring needs.
#define SC_CANN_FUNCTIONS(X)                                                                      \
  X(aclInit, Code(const char*))                                                                   \
  X(aclFinalize, Code())                                                                          \
  X(aclGetRecentErrMsg, const char*())                                                            \
  X(aclrtGetLastError, Code(ErrorLevel))                                                          \
  X(aclrtGetSocName, const char*())                                                               \
  X(aclrtGetDeviceCount, Code(uint32_t*))                                                         \
  X(aclrtSetDevice, Code(int32_t))                                                                \
  X(aclrtResetDevice, Code(int32_t))                                                              \
  X(aclrtSetOpExecuteTimeOut, Code(uint32_t))                                                     \
  X(aclrtCreateContext, Code(Context*, int32_t))                                                  \
  X(aclrtDestroyContext, Code(Context))                                                           \
  X(aclrtSetCurrentContext, Code(Context))                                                        \
  X(aclrtCreateStream, Code(Stream*))                                                             \
  X(aclrtStreamAbort, Code(Stream))                                                               \
  X(aclrtDestroyStreamForce, Code(Stream))                                                        \
  X(aclrtSynchronizeStreamWithTimeout, Code(Stream, int32_t))                                     \
  X(aclrtMalloc, Code(void**, size_t, MallocPolicy))                                              \
  X(aclrtFree, Code(void*))                                                                       \
  X(aclrtMallocHost, Code(void**, size_t))                                                        \
  X(aclrtFreeHost, Code(void*))                                                                   \
  X(aclrtMemcpyAsync, Code(void*, size_t, const void*, size_t, CopyKind, Stream))                 \
  X(aclCreateTensor, Tensor*(const int64_t*, uint64_t, DataType, const int64_t*, int64_t, Format, \
                             const int64_t*, uint64_t, void*))                                    \
  X(aclDestroyTensor, Code(const Tensor*))                                                        \
  X(aclCreateScalar, Scalar*(void*, DataType))                                                    \
  X(aclDestroyScalar, Code(const Scalar*))                                                        \
  X(aclCreateIntArray, IntArray*(const int64_t*, uint64_t))                                       \
  X(aclDestroyIntArray, Code(const IntArray*))                                                    \
  X(aclCreateBoolArray, BoolArray*(const bool*, uint64_t))                                        \
  X(aclDestroyBoolArray, Code(const BoolArray*))                                                  \
  X(aclDestroyAclOpExecutor, Code(Executor*))                                                     \
  SC_CANN_OPERATOR(X, aclnnAdd, In, In, const Scalar*, Out)                                       \
  SC_CANN_OPERATOR(X, aclnnAddmm, In, In, In, const Scalar*, const Scalar*, Out, int8_t)          \
  SC_CANN_OPERATOR(X, aclnnBatchMatMul, In, In, Out, int8_t)                                      \
  SC_CANN_OPERATOR(X, aclnnEmbeddingBag, In, In, In, bool, int64_t, bool, In, bool, int64_t, Out, \
                   Out, Out, Out)                                                                 \
  SC_CANN_OPERATOR(X, aclnnLayerNorm, In, const IntArray*, In, In, double, Out, Out, Out)         \
  SC_CANN_OPERATOR(X, aclnnPermute, In, const IntArray*, Out)                                     \
  SC_CANN_OPERATOR(X, aclnnRelu, In, In)                                                          \
  SC_CANN_OPERATOR(X, aclnnSoftmax, In, int64_t, Out)

// The same for those that Huawei calls experimental, and those that only speed or training needs.
// Their pointers may be null.
#define SC_CANN_OPTIONAL_FUNCTIONS(X)                                                            \
  X(aclrtGetMemUceInfo, Code(int32_t, BadMemory*, size_t, size_t*))                              \
  X(aclrtMemUceRepair, Code(int32_t, BadMemory*, size_t))                                        \
  X(aclmdlRICaptureBegin, Code(Stream, CaptureMode))                                             \
  X(aclmdlRICaptureEnd, Code(Stream, Graph*))                                                    \
  X(aclmdlRIExecuteAsync, Code(Graph, Stream))                                                   \
  X(aclmdlRIDestroy, Code(Graph))                                                                \
  SC_CANN_OPERATOR(X, aclnnAddLayerNorm, In, In, In, In, In, double, bool, In, In, In, In)       \
  SC_CANN_OPERATOR(X, aclnnAddcmul, In, In, In, const Scalar*, Out)                              \
  SC_CANN_OPERATOR(X, aclnnApplyAdamWV2, Out, Out, Out, Out, In, In, float, float, float, float, \
                   float, bool, bool)                                                            \
  SC_CANN_OPERATOR(X, aclnnCast, In, DataType, Out)                                              \
  SC_CANN_OPERATOR(X, aclnnEmbedding, In, In, In)                                                \
  SC_CANN_OPERATOR(X, aclnnInplaceAdd, In, In, const Scalar*)                                    \
  SC_CANN_OPERATOR(X, aclnnInplaceIndexCopy, Out, int64_t, In, In)                               \
  SC_CANN_OPERATOR(X, aclnnLayerNormBackward, In, In, const IntArray*, In, In, In, In,           \
                   const BoolArray*, Out, Out, Out)                                              \
  SC_CANN_OPERATOR(X, aclnnReduceSum, In, const IntArray*, bool, DataType, Out)                  \
  SC_CANN_OPERATOR(X, aclnnSoftmaxBackward, In, In, int64_t, Out)                                \
  SC_CANN_OPERATOR(X, aclnnThresholdBackward, In, In, const Scalar*, Out)

// A pointer to each of them, under CANN's own name.
struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`.
#define SC_CANN_MEMBER(name, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
  SC_CANN_FUNCTIONS(SC_CANN_MEMBER)
  SC_CANN_OPTIONAL_FUNCTIONS(SC_CANN_MEMBER)
#undef SC_CANN_MEMBER
};

}  // namespace sparsecore::cann

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_API_H_
