#include "server/scheduler/coordinator.h"

#include <algorithm>
#include <utility>

#include "common/job/fit.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

constexpr Seconds kTimeForWatchers{2};

}  // namespace

Coordinator::Coordinator(Store& store, BlobStore& blobs, Timing timing, Clock clock, const Limits& limits)
    : store_(store), blobs_(blobs), timing_(timing), clock_(std::move(clock)), limits_(limits), accounted_(clock_()) {
  for (const JobNumber number : store_.jobs_with_queued_tasks()) enqueue(number);
  for (const TaskRecord& task : store_.leased_tasks()) {
    if (task.pool_is_local) {
      requeue(task);
    } else {
      track(task).may_have_unknown_uploads = true;
    }
  }
}

void Coordinator::close() {
  Lock lock(mutex_);
  closed_ = true;
  announce_work();
  status_changed_.wait_for(lock, kTimeForWatchers, [&] { return watchers_ == 0; });
}

Coordinator::Lock Coordinator::lock_for_worker() {
  const Lock turn(turnstile_);
  return Lock(mutex_);
}

void Coordinator::wait(std::condition_variable& condition, Lock& lock, Seconds longest) {
  if (closed_) throw Refusal(Code::kUnavailable, "the coordinator is stopping");
  // Every change wakes its waiters at once. The limit serves only to notice a caller who has hung up.
  condition.wait_for(lock, std::min(longest, Seconds(1)));
}

Coordinator::LiveJob& Coordinator::live(JobNumber number) {
  if (const auto found = jobs_.find(number); found != jobs_.end()) return found->second;
  const v1::JobStatus status = store_.status(number);
  return jobs_[number] = {status.id(), status.owner(), store_.job_for_tasks(number), store_.is_paused(number)};
}

void Coordinator::enqueue(JobNumber number) {
  LiveJob& job = live(number);
  // A scan has no lattice.
  if (job.needs.empty() && (job.job.has_generate() || job.job.has_input())) job.needs = needs_of(job.job);
  queue_.add({job.owner, job.job.resources().priority(), number, job.needs});
  announce_work();
}

void Coordinator::enqueue_afresh(JobNumber number) {
  jobs_.erase(number);
  enqueue(number);
}

void Coordinator::announce_work() {
  work_queued_.notify_all();
  status_changed_.notify_all();
}

}  // namespace quarry::server
