#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "server/scheduler/jobs/job_statuses.h"
#include "server/scheduler/jobs/task_planner.h"

namespace quarry::server {

/// What an owner may do to a submitted job. A call on a scan applies to all its rows. Each returns the job's status.
class JobControl {
 public:
  JobControl(Store& store, Reserve& reserve, JobCatalog& jobs, JobQueue& queue, LeaseTable& leases,
             TaskPlanner& planner, JobStatuses& statuses)
      : store_(store),
        reserve_(reserve),
        jobs_(jobs),
        queue_(queue),
        leases_(leases),
        planner_(planner),
        statuses_(statuses) {}

  v1::JobStatus cancel(const std::string& id, const Caller& caller);
  v1::JobStatus set_paused(const std::string& id, bool paused, const Caller& caller);
  v1::JobStatus retry(const std::string& id, const Caller& caller);
  v1::JobStatus extend(const std::string& id, std::int64_t configurations, const Caller& caller);
  v1::JobStatus remove(const std::string& id, const Caller& caller);

 private:
  /// Applies `change` to the job, or to each row of a scan, in one transaction.
  void change_parts(JobNumber number, const std::function<void(JobNumber)>& change);
  void extend_part(JobNumber part, std::int64_t configurations);

  Store& store_;
  Reserve& reserve_;
  JobCatalog& jobs_;
  JobQueue& queue_;
  LeaseTable& leases_;
  TaskPlanner& planner_;
  JobStatuses& statuses_;
};

}  // namespace quarry::server
