#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/scheduler/jobs/job_statuses.h"

namespace quarry::server {

/// Answers the calls that only read: one job, the pools, and pages of jobs, ensembles or results.
class Listings {
 public:
  Listings(Store& store, JobCatalog& jobs, const PoolRegistry& pools, const LeaseTable& leases, const DiskMonitor& disk,
           JobStatuses& statuses)
      : store_(store), jobs_(jobs), pools_(pools), leases_(leases), disk_(disk), statuses_(statuses) {}

  v1::GetJobResponse job(const std::string& id, const Caller& caller);
  v1::ListJobsResponse jobs(const std::string& page_token);
  /// The jobs that hold a lease, followed by their scans.
  std::vector<v1::JobStatus> running_jobs();
  v1::ListEnsemblesResponse ensembles(const v1::ListEnsemblesRequest& request, const Caller& caller);
  v1::ListResultsResponse results(const v1::ListResultsRequest& request, const Caller& caller);
  v1::ListPoolsResponse pools();

 private:
  /// Visits one page of jobs, newest first, and returns the next page's token.
  std::string for_page_of_jobs(const std::string& page_token, const std::function<void(JobNumber)>& visit);

  Store& store_;
  JobCatalog& jobs_;
  const PoolRegistry& pools_;
  const LeaseTable& leases_;
  const DiskMonitor& disk_;
  JobStatuses& statuses_;
};

}  // namespace quarry::server
