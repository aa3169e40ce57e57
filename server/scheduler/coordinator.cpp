#include "server/scheduler/coordinator.h"

#include <algorithm>
#include <utility>

#include "server/refusal.h"

namespace quarry::server {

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
  const Lock lock(mutex_);
  closed_ = true;
  announce_work();
}

void Coordinator::wait(std::condition_variable& condition, Lock& lock, Seconds longest) {
  // Every change wakes its waiters at once. The limit serves only to notice a caller who has hung up.
  if (!closed_) condition.wait_for(lock, std::min(longest, Seconds(1)));
  if (closed_) throw Refusal(Code::kUnavailable, "the coordinator is stopping");
}

void Coordinator::announce_work() {
  work_queued_.notify_all();
  status_changed_.notify_all();
}

}  // namespace quarry::server
