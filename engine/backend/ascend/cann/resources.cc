#include "engine/backend/ascend/cann/resources.h"

#include <vector>

#include "engine/base/mutex.h"
#include "engine/base/status.h"

namespace sparsecore::ascend {
namespace {

constinit Mutex limit_mutex;
constinit bool limit_is_set ABSL_GUARDED_BY(limit_mutex) = false;

// It needs an open card, and then holds for the whole process. It is set only once, since the call
// waits for every open card, and so could make a sound one share another's failure.
absl::Status LimitKernelTime(const cann::Library& cann) {
  const MutexLock lock(limit_mutex);
  if (limit_is_set) return absl::OkStatus();
  const cann::Code code = cann.aclrtSetOpExecuteTimeOut(OpenDevice::kKernelSeconds);
  limit_is_set = code == cann::kSuccess;
  return cann.Check(code, "aclrtSetOpExecuteTimeOut");
}

}  // namespace

absl::StatusOr<std::unique_ptr<OpenDevice>> OpenDevice::Open(const cann::Library& cann, int id) {
  SC_RETURN_IF_ERROR(cann.Check(cann.aclrtSetDevice(id), "aclrtSetDevice"));
  std::unique_ptr<OpenDevice> device(new OpenDevice(cann, id));
  SC_RETURN_IF_ERROR(LimitKernelTime(cann));
  return device;
}

absl::Status OpenDevice::RepairMemory() const {
  if (cann_.aclrtGetMemUceInfo == nullptr || cann_.aclrtMemUceRepair == nullptr) {
    return absl::FailedPreconditionError("this CANN can't repair memory");
  }
  std::vector<cann::BadMemory> bad(cann::kMostBadMemory);
  size_t count = 0;
  SC_RETURN_IF_ERROR(cann_.Check(cann_.aclrtGetMemUceInfo(id_, bad.data(), bad.size(), &count),
                                 "aclrtGetMemUceInfo"));
  if (count == 0) return absl::OkStatus();
  return cann_.Check(cann_.aclrtMemUceRepair(id_, bad.data(), count), "aclrtMemUceRepair");
}

absl::StatusOr<Buffer> Buffer::OnDevice(const cann::Library& cann, size_t bytes) {
  void* memory = nullptr;
  SC_RETURN_IF_ERROR(
      cann.Check(cann.aclrtMalloc(&memory, bytes, cann::MallocPolicy::kHugeFirst), "aclrtMalloc"));
  return Buffer({memory, cann.aclrtFree}, bytes);
}

absl::StatusOr<Buffer> Buffer::Pinned(const cann::Library& cann, size_t bytes) {
  void* memory = nullptr;
  SC_RETURN_IF_ERROR(cann.Check(cann.aclrtMallocHost(&memory, bytes), "aclrtMallocHost"));
  return Buffer({memory, cann.aclrtFreeHost}, bytes);
}

absl::StatusOr<Stream> Stream::Create(const cann::Library& cann, absl::Duration timeout) {
  cann::Stream handle = nullptr;
  SC_RETURN_IF_ERROR(cann.Check(cann.aclrtCreateStream(&handle), "aclrtCreateStream"));
  return Stream(cann, handle, timeout);
}

absl::Status Stream::Copy(std::byte* to, const std::byte* from, size_t bytes,
                          cann::CopyKind kind) const {
  return cann_->Check(cann_->aclrtMemcpyAsync(to, bytes, from, bytes, kind, handle()),
                      "aclrtMemcpyAsync");
}

absl::Status Stream::Synchronise() const {
  const auto milliseconds = static_cast<int32_t>(absl::ToInt64Milliseconds(timeout_));
  return cann_->Check(cann_->aclrtSynchronizeStreamWithTimeout(handle(), milliseconds),
                      "aclrtSynchronizeStreamWithTimeout");
}

absl::StatusOr<Graph> Graph::Capture(const Stream& stream,
                                     absl::FunctionRef<absl::Status()> enqueue) {
  const cann::Library& cann = stream.cann();
  SC_RETURN_IF_ERROR(
      cann.Check(cann.aclmdlRICaptureBegin(stream.handle(), cann::CaptureMode::kThreadLocal),
                 "aclmdlRICaptureBegin"));
  absl::Status status = enqueue();
  cann::Graph handle = nullptr;
  status.Update(
      cann.Check(cann.aclmdlRICaptureEnd(stream.handle(), &handle), "aclmdlRICaptureEnd"));
  Graph graph({handle, cann.aclmdlRIDestroy});
  SC_RETURN_IF_ERROR(status);
  return graph;
}

absl::Status Graph::Launch(const Stream& stream) const {
  const cann::Library& cann = stream.cann();
  return cann.Check(cann.aclmdlRIExecuteAsync(handle_.get(), stream.handle()),
                    "aclmdlRIExecuteAsync");
}

}  // namespace sparsecore::ascend
