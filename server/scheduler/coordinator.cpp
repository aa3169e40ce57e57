#include "server/scheduler/coordinator.h"

#include <algorithm>
#include <utility>

#include "server/refusal.h"

namespace quarry::server {
namespace {

constexpr Seconds kTimeForWatchers{2};

}  // namespace

Coordinator::Coordinator(Store& store, BlobStore& blobs, Timing timing, Clock clock)
    : store_(store), blobs_(blobs), timing_(timing), clock_(std::move(clock)) {
  for (const TaskRecord& task : store_.leased_tasks()) {
    if (task.pool_is_local) {
      requeue(task);
    } else {
      track(task).may_have_unknown_uploads = store_.job_for_tasks(task.job).has_generate();
    }
  }
}

void Coordinator::close() {
  Lock lock(mutex_);
  closed_ = true;
  announce_work();
  status_changed_.wait_for(lock, kTimeForWatchers, [&] { return watchers_ == 0; });
}

void Coordinator::wait(std::condition_variable& condition, Lock& lock, Seconds longest) {
  if (closed_) throw Refusal(Code::kUnavailable, "the coordinator is stopping");
  // Every change wakes its waiters at once. The limit serves only to notice a caller who has hung up.
  condition.wait_for(lock, std::min(longest, Seconds(1)));
}

void Coordinator::announce_work() {
  work_queued_.notify_all();
  status_changed_.notify_all();
}

}  // namespace quarry::server
