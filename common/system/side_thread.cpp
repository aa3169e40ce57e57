#include "common/system/side_thread.h"

namespace quarry {

SideThread::SideThread() : thread_([this] { serve(); }) {}

SideThread::~SideThread() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  alarm_.notify_one();
  thread_.join();
}

void SideThread::start(std::function<void()> work) {
  wait();
  {
    const std::lock_guard lock(mutex_);
    next_ = std::packaged_task<void()>(std::move(work));
    outcome_ = next_.get_future();
  }
  alarm_.notify_one();
}

void SideThread::wait() {
  if (outcome_.valid()) outcome_.get();
}

void SideThread::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    alarm_.wait(lock, [this] { return next_.valid() || is_ending_; });
    if (!next_.valid()) return;
    std::packaged_task<void()> work = std::move(next_);
    lock.unlock();
    work();
  }
}

}  // namespace quarry
