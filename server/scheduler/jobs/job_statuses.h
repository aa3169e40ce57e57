#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "server/scheduler/admin/disk_monitor.h"
#include "server/scheduler/state/lease_table.h"
#include "server/scheduler/state/pool_registry.h"

namespace quarry::server {

/// Builds the status of a job from what is committed, what its workers report, and the reason why it waits.
class JobStatuses {
 public:
  JobStatuses(Store& store, JobCatalog& jobs, const PoolRegistry& pools, const LeaseTable& leases,
              const DiskMonitor& disk)
      : store_(store), jobs_(jobs), pools_(pools), leases_(leases), disk_(disk) {}

  v1::JobStatus of(JobNumber number);
  /// The statuses of several jobs. This is faster than of() for each, if many of them wait for a pool.
  std::vector<v1::JobStatus> of_each(const std::vector<JobNumber>& numbers);
  /// The status of a scan is the sum of those of its rows.
  v1::JobStatus of_scan(JobNumber scan, const std::vector<v1::JobStatus>& rows);

 private:
  /// Jobs with the same needs and least time wait for the same reason. Finding it may take a look at every pool, so one
  /// call finds it once for all of them.
  using Reasons = std::map<std::pair<std::string, Seconds>, std::string>;

  v1::JobStatus build(JobNumber number, Reasons& reasons);
  std::string why_waiting(JobNumber number, Reasons& reasons);
  [[nodiscard]] std::string why_no_pool(const JobInfo& job) const;

  Store& store_;
  JobCatalog& jobs_;
  const PoolRegistry& pools_;
  const LeaseTable& leases_;
  const DiskMonitor& disk_;
};

}  // namespace quarry::server
