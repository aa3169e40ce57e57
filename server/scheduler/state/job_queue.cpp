#include "server/scheduler/state/job_queue.h"

#include <fmt/format.h>

#include <utility>

#include "common/job/fit.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

using Verdict = FairQueue::Verdict;

bool has_too_little_time(const JobInfo& job, const v1::Pool& pool) {
  return pool.has_seconds_left() && pool.seconds_left() < job.least_time.count();
}

}  // namespace

std::optional<std::string> why_cannot_run(const JobInfo& job, const v1::Pool& pool) {
  if (!has_too_little_time(job, pool)) return why_unfit(job.job, pool);
  return fmt::format("the job needs {:.0f} s between checkpoints, and the pool has {:.0f} s left",
                     job.least_time.count(), pool.seconds_left());
}

JobQueue::JobQueue(Store& store, JobCatalog& jobs, Wakeups& wakeups, std::int64_t most_jobs_of_owner, Clock clock)
    : store_(store),
      jobs_(jobs),
      wakeups_(wakeups),
      most_jobs_of_owner_(most_jobs_of_owner),
      clock_(std::move(clock)),
      charged_until_(clock_()) {
  for (const JobNumber number : store_.jobs_with_queued_tasks()) add(number);
}

void JobQueue::add(JobNumber number) {
  const JobInfo& job = jobs_.at(number);
  order_.add({job.owner, job.job.resources().priority(), number, jobs_.needs(number)});
  wakeups_.notify_all();
}

void JobQueue::reload(JobNumber number) {
  jobs_.invalidate(number);
  add(number);
}

void JobQueue::require_room(const std::string& owner, std::size_t jobs) {
  const auto has_room = [&] { return std::cmp_less_equal(order_.jobs_of(owner) + jobs, most_jobs_of_owner_); };
  if (has_room()) return;
  // Jobs leave the queue lazily, so remove those without queued tasks and count again.
  order_.offer({}, [&](JobNumber job) { return store_.has_queued_task(job) ? Verdict::kPassed : Verdict::kEmpty; });
  if (has_room()) return;
  throw Refusal(Code::kResourceExhausted,
                fmt::format("{} has {} jobs in the queue, and {} more would pass the limit of {}", owner,
                            order_.jobs_of(owner), jobs, most_jobs_of_owner_));
}

std::vector<TaskId> JobQueue::first_tasks(const v1::Pool& pool, const Holdings& held, int most) {
  std::vector<TaskId> found;
  order_.offer(held, [&](JobNumber number) {
    const std::vector<TaskId> queued =
        store_.tasks_in(number, TaskState::kQueued, most - static_cast<int>(found.size()));
    // A job without queued tasks may have been deleted, so it must not be looked up.
    if (queued.empty()) return Verdict::kEmpty;
    const JobInfo& job = jobs_.at(number);
    if (job.is_paused) return Verdict::kEmpty;
    if (why_unfit(job.job, pool)) return Verdict::kUnfit;
    if (has_too_little_time(job, pool)) return Verdict::kPassed;
    found.insert(found.end(), queued.begin(), queued.end());
    return std::ssize(found) == most ? Verdict::kTaken : Verdict::kPassed;
  });
  return found;
}

std::optional<TaskRecord> JobQueue::choose(const v1::Pool& pool, const Holdings& held) {
  const std::vector<TaskId> first = first_tasks(pool, held, 1);
  return first.empty() ? std::nullopt : store_.task(first.front());
}

int JobQueue::count_tasks_for(const v1::Pool& pool, int most) {
  return most > 0 ? static_cast<int>(first_tasks(pool, {}, most).size()) : 0;
}

void JobQueue::charge(const Holdings& held) {
  const Time now = clock_();
  order_.account(held, now - std::exchange(charged_until_, now));
}

}  // namespace quarry::server
