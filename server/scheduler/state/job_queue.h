#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/scheduler/state/fair_queue.h"
#include "server/scheduler/state/job_catalog.h"
#include "server/scheduler/state/wakeups.h"

namespace quarry::server {

/// Why the pool cannot take the job's tasks, in words for a user, or nothing if it can.
std::optional<std::string> why_cannot_run(const JobInfo& job, const v1::Pool& pool);

/// The jobs that may have queued tasks, in fair-share order. It chooses the next task for a pool.
class JobQueue {
 public:
  /// Starts with the stored jobs that have queued tasks.
  JobQueue(Store& store, JobCatalog& jobs, Wakeups& wakeups, std::int64_t most_jobs_of_owner, Clock clock);

  /// Enqueues a job that may have gained queued tasks, and wakes the calls that wait.
  void add(JobNumber number);
  /// Like add(), for a job whose definition or pause flag may have changed in the store.
  void reload(JobNumber number);
  /// Throws Refusal if this many more jobs would take the owner past the limit.
  void require_room(const std::string& owner, std::size_t jobs);

  /// The first queued task that the pool can run. The task stays queued.
  std::optional<TaskRecord> choose(const v1::Pool& pool, const Holdings& held);
  /// The first `most` tasks that the pool can run. `most` is at least 1.
  std::vector<TaskId> first_tasks(const v1::Pool& pool, const Holdings& held, int most);
  /// The number of queued tasks that the pool can run, up to `most`.
  int count_tasks_for(const v1::Pool& pool, int most);

  /// Charges the owners for holding these ranks since the previous call.
  void charge(const Holdings& held);
  [[nodiscard]] double share_of(const std::string& owner, const Holdings& held) const {
    return order_.share_of(owner, held);
  }

 private:
  Store& store_;
  JobCatalog& jobs_;
  Wakeups& wakeups_;
  const std::int64_t most_jobs_of_owner_;
  const Clock clock_;

  FairQueue order_;
  Time charged_until_;
};

}  // namespace quarry::server
