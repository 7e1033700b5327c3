#include "engine/base/thread_pool.h"

#include <sched.h>
#include <sys/resource.h>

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

void LeaveThreadASmallShare() {
  constexpr int kNiceness = 10;  // A tenth of an ordinary thread's weight.
  // A batch thread never puts another aside when it wakes.
  const sched_param none = {};
  sched_setscheduler(0, SCHED_BATCH, &none);
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNiceness);  // Of this thread alone.
}

ThreadPool::ThreadPool(int threads) {
  if (threads <= 0) threads = UsableCores();
  for (int worker = 1; worker < threads; ++worker) {
    helpers_.emplace_back([this, worker] { Help(worker); });
  }
}

ThreadPool::~ThreadPool() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  started_.NotifyAll();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::For(size_t tasks, Body body) {
  MutexLock lock(mutex_);
  body_ = &body;
  tasks_ = tasks;
  next_task_ = 0;
  ++loops_;
  lock.Unlock();
  started_.NotifyAll();

  Drain(tasks, body, 0);

  // A helper that has not woken by now finds the loop closed, so a busy machine costs no wait.
  lock.Lock();
  while (busy_helpers_ > 0) finished_.Wait(lock);
  body_ = nullptr;
}

void ThreadPool::Help(size_t worker) {
  MutexLock lock(mutex_);
  for (uint64_t joined = 0;;) {
    while (!stopping_ && (body_ == nullptr || loops_ == joined)) started_.Wait(lock);
    if (stopping_) return;
    joined = loops_;
    ++busy_helpers_;
    const size_t tasks = tasks_;
    const Body body = *body_;
    lock.Unlock();
    Drain(tasks, body, worker);
    lock.Lock();
    if (--busy_helpers_ == 0) finished_.NotifyOne();
  }
}

void ThreadPool::Drain(size_t tasks, Body body, size_t worker) {
  for (size_t task = next_task_++; task < tasks; task = next_task_++) body(task, worker);
}

}  // namespace sparsecore
