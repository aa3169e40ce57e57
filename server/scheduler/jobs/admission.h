#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "server/scheduler/jobs/task_planner.h"
#include "server/scheduler/state/lease_table.h"

namespace quarry::server {

/// Stores a validated submission as a new job or scan, or applies it to the one that was submitted before.
class Admission {
 public:
  Admission(Store& store, BlobStore& blobs, JobCatalog& jobs, JobQueue& queue, LeaseTable& leases, TaskPlanner& planner)
      : store_(store), blobs_(blobs), jobs_(jobs), queue_(queue), leases_(leases), planner_(planner) {}

  /// Completes the input of a job that names an ensemble of this coordinator, from the job that generates it.
  void resolve_input(v1::Job& job, const Caller& caller);
  /// `parts` is what validated() made of the request. Returns the job or the scan.
  JobNumber submit(const v1::SubmitJobRequest& request, const std::vector<Submission>& parts, const Caller& caller);

 private:
  JobNumber resubmit(JobNumber number, const v1::SubmitJobRequest& request, const std::vector<Submission>& parts);
  /// Stores new jobs in one transaction. That begins with `prepare`, which returns the scan of the new jobs, or 0.
  /// Returns the scan if there is one, and otherwise the one new job.
  JobNumber admit(const std::string& request_id, std::span<const Submission> parts, const std::string& owner,
                  const std::function<JobNumber()>& prepare);
  void claim_files(std::span<const Submission> parts);

  Store& store_;
  BlobStore& blobs_;
  JobCatalog& jobs_;
  JobQueue& queue_;
  LeaseTable& leases_;
  TaskPlanner& planner_;
};

}  // namespace quarry::server
