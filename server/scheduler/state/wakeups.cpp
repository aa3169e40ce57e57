#include "server/scheduler/state/wakeups.h"

#include <algorithm>

#include "server/refusal.h"

namespace quarry::server {

void Wakeups::notify_all() {
  notify_pools();
  notify_watchers();
}

void Wakeups::close() {
  is_closed_ = true;
  notify_all();
}

void Wakeups::wait(std::condition_variable& condition, Lock& lock, Seconds longest) const {
  if (is_closed_) throw Refusal(Code::kUnavailable, "the coordinator is stopping");
  // Every change wakes its waiters at once. They also wake each second, to notice that their call was cancelled.
  condition.wait_for(lock, std::min(longest, Seconds(1)));
}

}  // namespace quarry::server
