#ifndef SPARSECORE_SERVER_RPC_CONTINUATION_H_
#define SPARSECORE_SERVER_RPC_CONTINUATION_H_

#include <atomic>
#include <functional>
#include <memory>
#include <tuple>
#include <utility>

namespace sparsecore {

// Every tag on the completion queue is the code to run next. `ok` is gRPC's: whether the operation
// went through. A continuation keeps its call alive by capturing a shared_ptr to it.
using Continuation = std::function<void(bool ok)>;

struct Tag {
  Continuation next;
  // gRPC orders the two threads already, but in a library that ThreadSanitizer can't see into.
  std::atomic<bool> handed_over = false;
};

inline void* Then(Continuation next) {
  auto* const tag = new Tag{std::move(next)};
  tag->handed_over.store(true, std::memory_order_release);
  return tag;
}

inline void Resume(void* tag, bool ok) {
  const std::unique_ptr<Tag> owned(static_cast<Tag*>(tag));
  std::ignore = owned->handed_over.load(std::memory_order_acquire);
  owned->next(ok);
}

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_RPC_CONTINUATION_H_
