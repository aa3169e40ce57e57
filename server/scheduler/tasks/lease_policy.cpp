#include "server/scheduler/tasks/lease_policy.h"

#include <algorithm>

namespace quarry::server {

bool LeasePolicy::should_preempt(const LeaseState& lease) {
  const v1::Pool* pool = pools_.find(lease.pool);
  if (!lease.is_chain || pool == nullptr) return false;
  // The rival is the task that the pool would get if the chain gave it up.
  Holdings held = leases_.holdings();
  held[lease.owner] -= lease.ranks;
  const std::optional<TaskRecord> rival = queue_.choose(*pool, held);
  if (!rival) return false;
  const JobInfo& other = jobs_.at(rival->job);
  if (other.owner == lease.owner) {
    return other.job.resources().priority() > jobs_.at(lease.job).job.resources().priority();
  }
  return clock_() - lease.began >= timing_.turn() &&
         queue_.share_of(other.owner, held) < queue_.share_of(lease.owner, held);
}

bool LeasePolicy::must_yield(const LeaseState& lease) {
  return lease.is_preempted || jobs_.at(lease.job).is_paused || pools_.is_dismissed(lease.pool);
}

std::uint32_t LeasePolicy::idle_pools_for(const LeaseState& lease) {
  const JobInfo& job = jobs_.at(lease.job);
  if (!lease.is_chain || job.job.step().empty() || store_.has_queued_task(lease.job)) return 0;
  const auto can_help = [&](const v1::Pool& pool) { return pool.id() != lease.pool && !why_cannot_run(job, pool); };
  return std::ranges::any_of(pools_.idle(), can_help) ? 1 : 0;
}

}  // namespace quarry::server
