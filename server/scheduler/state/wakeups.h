#pragma once

#include <condition_variable>
#include <functional>

#include "server/clock.h"
#include "server/scheduler/state/lock.h"

namespace quarry::server {

/// Tells a call that waits whether its client has cancelled it or disconnected.
using IsCancelled = std::function<bool()>;

/// The condition variables on which calls wait: pools wait for a task, and watchers for a change of status.
class Wakeups {
 public:
  void notify_pools() { work_queued_.notify_all(); }
  void notify_watchers() { status_changed_.notify_all(); }
  void notify_all();

  /// These may return early, so call them in a loop. After close() they throw Refusal.
  void wait_for_work(Lock& lock, Seconds longest) { wait(work_queued_, lock, longest); }
  void wait_for_status(Lock& lock, Seconds longest) { wait(status_changed_, lock, longest); }

  void close();

 private:
  void wait(std::condition_variable& condition, Lock& lock, Seconds longest) const;

  std::condition_variable work_queued_;
  std::condition_variable status_changed_;
  bool is_closed_ = false;
};

}  // namespace quarry::server
