#include "trainer/thread_pool.h"

#include <sched.h>

namespace sparsecore {

int UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void LowerThreadPriority() {
  // Unlike a nice thread, an idle one is put aside at once when another wakes, and its core counts
  // as free.
  const sched_param none = {};
  sched_setscheduler(0, SCHED_IDLE, &none);
}

ThreadPool::ThreadPool(int threads) {
  if (threads <= 0) threads = UsableCores();
  for (int worker = 1; worker < threads; ++worker) {
    helpers_.emplace_back([this, worker] { Help(worker); });
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  started_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::For(size_t tasks, Body body) {
  std::unique_lock lock(mutex_);
  body_ = &body;
  tasks_ = tasks;
  next_task_ = 0;
  ++loops_;
  lock.unlock();
  started_.notify_all();

  Drain(0);

  // A helper that has not woken by now finds the loop closed, so a busy machine costs no wait.
  lock.lock();
  finished_.wait(lock, [this] { return busy_helpers_ == 0; });
  body_ = nullptr;
}

void ThreadPool::Help(size_t worker) {
  std::unique_lock lock(mutex_);
  for (uint64_t joined = 0;;) {
    started_.wait(lock, [&] { return stopping_ || (body_ != nullptr && loops_ != joined); });
    if (stopping_) return;
    joined = loops_;
    ++busy_helpers_;
    lock.unlock();
    Drain(worker);
    lock.lock();
    if (--busy_helpers_ == 0) finished_.notify_one();
  }
}

void ThreadPool::Drain(size_t worker) {
  for (size_t task = next_task_++; task < tasks_; task = next_task_++) (*body_)(task, worker);
}

}  // namespace sparsecore
