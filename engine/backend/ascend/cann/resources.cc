#include "engine/backend/ascend/cann/resources.h"

#include "engine/base/status.h"

namespace sparsecore::ascend {

absl::StatusOr<std::unique_ptr<OpenDevice>> OpenDevice::Open(const cann::Library& cann, int id) {
  SC_RETURN_IF_ERROR(cann.Check(cann.aclrtSetDevice(id), "aclrtSetDevice"));
  return std::unique_ptr<OpenDevice>(new OpenDevice(cann, id));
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

}  // namespace sparsecore::ascend
