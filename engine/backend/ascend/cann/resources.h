#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_RESOURCES_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_RESOURCES_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/backend/ascend/cann/library.h"

// Owners of what CANN hands out. Releasing can only fail on a card that is about to be reset, so
// that failure is ignored.
namespace sparsecore::ascend {

template <typename T>
using Owned = std::unique_ptr<T, cann::Code (*)(T*)>;

// Keeps a card open. Everything on the card must be gone before this is, on the same thread.
class OpenDevice {
 public:
  // The card ends a kernel that runs for longer. CANN's default is 1,091 seconds.
  static constexpr uint32_t kKernelSeconds = 5;

  static absl::StatusOr<std::unique_ptr<OpenDevice>> Open(const cann::Library& cann, int id);
  OpenDevice(const OpenDevice&) = delete;
  ~OpenDevice() { cann_.aclrtResetDevice(id_); }

  // Has the driver replace memory that has an uncorrectable error. No stream may have work.
  absl::Status RepairMemory() const;

  const cann::Library& cann() const { return cann_; }
  int id() const { return id_; }

 private:
  OpenDevice(const cann::Library& cann, int id) : cann_(cann), id_(id) {}

  const cann::Library& cann_;
  const int id_;
};

// Uninitialised memory that starts on a multiple of 64 bytes. It is slow to get, and is freed at
// once, so no stream may still have work on it. Both need a current context on its card.
class Buffer {
 public:
  static absl::StatusOr<Buffer> OnDevice(const cann::Library& cann, size_t bytes);
  // On the host. Only copies to and from this are asynchronous.
  static absl::StatusOr<Buffer> Pinned(const cann::Library& cann, size_t bytes);

  Buffer() = default;

  std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }
  size_t size() const { return memory_ == nullptr ? 0 : size_; }

 private:
  Buffer(Owned<void> memory, size_t size) : memory_(std::move(memory)), size_(size) {}

  Owned<void> memory_{nullptr, nullptr};
  size_t size_ = 0;
};

// A queue of work that runs in order. It belongs to the context that was current when it was made,
// which must be current for every call, the destructor included.
class Stream {
 public:
  static absl::StatusOr<Stream> Create(const cann::Library& cann, absl::Duration timeout);

  // Both addresses must be multiples of 64.
  absl::Status Copy(std::byte* to, const std::byte* from, size_t bytes, cann::CopyKind kind) const;

  // Waits for the work so far. This is where a card's faults show.
  absl::Status Synchronise() const;

  // Stops the kernel that is running and drops the rest. Destruction would wait for it.
  void Abort() const { cann_->aclrtStreamAbort(handle()); }

  const cann::Library& cann() const { return *cann_; }
  cann::Stream handle() const { return handle_.get(); }

 private:
  Stream(const cann::Library& cann, cann::Stream handle, absl::Duration timeout)
      : cann_(&cann), handle_(handle, cann.aclrtDestroyStreamForce), timeout_(timeout) {}

  const cann::Library* cann_;
  Owned<void> handle_;
  absl::Duration timeout_;
};

// Work that was recorded once, with its addresses, and is then enqueued in a single launch. It
// belongs to its stream's context, as the stream does.
class Graph {
 public:
  // Records what `enqueue` puts on `stream`, and runs none of it. `enqueue` must not wait.
  static absl::StatusOr<Graph> Capture(const Stream& stream,
                                       absl::FunctionRef<absl::Status()> enqueue);

  absl::Status Launch(const Stream& stream) const;

 private:
  explicit Graph(Owned<void> handle) : handle_(std::move(handle)) {}

  Owned<void> handle_;
};

// The room that a piece of a shared Buffer takes. Kernels may touch 32 bytes past the next multiple
// of 32, and the piece after it must start on a multiple of 64.
constexpr size_t PieceBytes(size_t bytes) { return ((bytes + 31) / 32 * 32 + 32 + 63) / 64 * 64; }

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_RESOURCES_H_
