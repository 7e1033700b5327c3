#ifndef SPARSECORE_ENGINE_BASE_THREAD_POOL_H_
#define SPARSECORE_ENGINE_BASE_THREAD_POOL_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "engine/base/mutex.h"

namespace sparsecore {

// How many this process may run on, which may be fewer than the machine has.
int UsableCores();

// Has the calling thread, and any that it starts, give way to all others. It can't be undone.
void LowerThreadPriority();
// The same, but on a core that is fully used it still gets a tenth or more.
void LeaveThreadASmallShare();

// Runs loops on several threads, the caller's among them. The others inherit the priority of the
// thread that makes the pool. One loop at a time.
class ThreadPool {
 public:
  // `worker` is below threads(), for scratch memory. For a repeatable result, nothing else may
  // depend on it.
  using Body = absl::FunctionRef<void(size_t task, size_t worker)>;

  // 0 means one for each core that this process may use.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  size_t threads() const { return helpers_.size() + 1; }

  // Returns when `body` has run for each task in [0, tasks).
  void For(size_t tasks, Body body);

 private:
  void Help(size_t worker);
  void Drain(size_t tasks, Body body, size_t worker);

  Mutex mutex_;
  const Body* body_ ABSL_GUARDED_BY(mutex_) = nullptr;
  size_t tasks_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t loops_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t busy_helpers_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  CondVar started_;
  CondVar finished_;
  std::atomic<size_t> next_task_ = 0;
  std::vector<std::thread> helpers_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BASE_THREAD_POOL_H_
