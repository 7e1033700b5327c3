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
struct Tensor;
struct Scalar;
struct IntArray;
struct Executor;

enum class DataType : int32_t { kFloat = 0, kHalf = 1, kInt32 = 3 };
enum class Format : int32_t { kNd = 2 };
enum class MallocPolicy : int32_t { kHugeFirst = 0 };
enum class CopyKind : int32_t { kToDevice = 1, kToHost = 2 };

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

// X(name, type) for each function.
#define SC_CANN_FUNCTIONS(X)                                                                      \
  X(aclInit, Code(const char*))                                                                   \
  X(aclFinalize, Code())                                                                          \
  X(aclGetRecentErrMsg, const char*())                                                            \
  X(aclrtGetVersion, Code(int32_t*, int32_t*, int32_t*))                                          \
  X(aclrtGetSocName, const char*())                                                               \
  X(aclrtGetDeviceCount, Code(uint32_t*))                                                         \
  X(aclrtSetDevice, Code(int32_t))                                                                \
  X(aclrtResetDevice, Code(int32_t))                                                              \
  X(aclrtCreateContext, Code(Context*, int32_t))                                                  \
  X(aclrtDestroyContext, Code(Context))                                                           \
  X(aclrtSetCurrentContext, Code(Context))                                                        \
  X(aclrtCreateStream, Code(Stream*))                                                             \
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
  X(aclDestroyAclOpExecutor, Code(Executor*))                                                     \
  X(aclnnAddGetWorkspaceSize, Prepare<In, In, const Scalar*, Out>)                                \
  X(aclnnAdd, Enqueue)                                                                            \
  X(aclnnAddmmGetWorkspaceSize, Prepare<In, In, In, const Scalar*, const Scalar*, Out, int8_t>)   \
  X(aclnnAddmm, Enqueue)                                                                          \
  X(aclnnBatchMatMulGetWorkspaceSize, Prepare<In, In, Out, int8_t>)                               \
  X(aclnnBatchMatMul, Enqueue)                                                                    \
  X(aclnnEmbeddingGetWorkspaceSize, Prepare<In, In, In>)                                          \
  X(aclnnEmbedding, Enqueue)                                                                      \
  X(aclnnLayerNormGetWorkspaceSize, Prepare<In, const IntArray*, In, In, double, Out, Out, Out>)  \
  X(aclnnLayerNorm, Enqueue)                                                                      \
  X(aclnnPermuteGetWorkspaceSize, Prepare<In, const IntArray*, Out>)                              \
  X(aclnnPermute, Enqueue)                                                                        \
  X(aclnnReluGetWorkspaceSize, Prepare<In, In>)                                                   \
  X(aclnnRelu, Enqueue)                                                                           \
  X(aclnnSoftmaxGetWorkspaceSize, Prepare<In, int64_t, Out>)                                      \
  X(aclnnSoftmax, Enqueue)

// A pointer to each of them, under CANN's own name.
struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`.
#define SC_CANN_MEMBER(name, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
  SC_CANN_FUNCTIONS(SC_CANN_MEMBER)
#undef SC_CANN_MEMBER
};

}  // namespace sparsecore::cann

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_API_H_
