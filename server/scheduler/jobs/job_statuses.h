#pragma once

#include <string>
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
  std::vector<v1::JobStatus> of_rows(const std::vector<JobNumber>& rows);
  /// The status of a scan is the sum of those of its rows.
  v1::JobStatus of_scan(JobNumber scan, const std::vector<v1::JobStatus>& rows);

 private:
  std::string why_waiting(JobNumber number);

  Store& store_;
  JobCatalog& jobs_;
  const PoolRegistry& pools_;
  const LeaseTable& leases_;
  const DiskMonitor& disk_;
};

}  // namespace quarry::server
