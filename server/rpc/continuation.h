#ifndef SPARSECORE_SERVER_RPC_CONTINUATION_H_
#define SPARSECORE_SERVER_RPC_CONTINUATION_H_

#include <functional>
#include <memory>
#include <utility>

namespace sparsecore {

// Every tag on the completion queue is the code to run next. `ok` is gRPC's: whether the operation
// went through. A continuation keeps its call alive by capturing a shared_ptr to it.
using Continuation = std::function<void(bool ok)>;

inline void* Then(Continuation next) { return new Continuation(std::move(next)); }

inline void Resume(void* tag, bool ok) {
  const std::unique_ptr<Continuation> next(static_cast<Continuation*>(tag));
  (*next)(ok);
}

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_RPC_CONTINUATION_H_
