#pragma once

#include <cstdint>
#include <utility>

#include "server/scheduler/state/lease_table.h"
#include "server/scheduler/state/pool_registry.h"

namespace quarry::server {

/// Decides what a pool that holds a lease is told: whether to give its task back, and whether to fan its steps out.
class LeasePolicy {
 public:
  LeasePolicy(Store& store, JobCatalog& jobs, JobQueue& queue, const PoolRegistry& pools, const LeaseTable& leases,
              Timing timing, Clock clock)
      : store_(store),
        jobs_(jobs),
        queue_(queue),
        pools_(pools),
        leases_(leases),
        timing_(timing),
        clock_(std::move(clock)) {}

  /// Whether a queued job has a better claim to a chain's pool: a higher priority of the same owner, or a smaller share
  /// once the chain's time slice is over. It is asked at a commit, where the chain loses no work by leaving.
  bool should_preempt(const LeaseState& lease);
  /// Whether the pool should commit and release its task.
  bool must_yield(const LeaseState& lease);
  /// 1 if an idle pool could run the steps on the chain's next configuration, and otherwise 0.
  std::uint32_t idle_pools_for(const LeaseState& lease);

 private:
  Store& store_;
  JobCatalog& jobs_;
  JobQueue& queue_;
  const PoolRegistry& pools_;
  const LeaseTable& leases_;
  const Timing timing_;
  const Clock clock_;
};

}  // namespace quarry::server
