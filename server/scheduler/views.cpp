// What the live page asks beyond the Jobs service.
#include "server/scheduler/coordinator.h"

namespace quarry::server {

std::vector<v1::JobStatus> Coordinator::running_jobs() {
  const Lock lock(mutex_);
  std::set<JobNumber> jobs;
  for (const auto& [task, lease] : leases_) jobs.insert(lease.job);
  std::vector<v1::JobStatus> statuses;
  std::set<std::string> scans;
  for (const JobNumber number : jobs) {
    const v1::JobStatus& status = statuses.emplace_back(status_of(number));
    if (!status.scan().empty()) scans.insert(status.scan());
  }
  for (const std::string& id : scans) statuses.push_back(status_of(job_number(id)));
  return statuses;
}

std::map<std::uint64_t, std::string> Coordinator::raw_results_after(const std::string& id, std::uint64_t event) {
  const Lock lock(mutex_);
  return store_.raw_results_after(job_number(id), event);
}

std::vector<v1::Failure> Coordinator::failures(const std::string& id, int most) {
  const Lock lock(mutex_);
  return store_.failures(job_number(id), most);
}

}  // namespace quarry::server
