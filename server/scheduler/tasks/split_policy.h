#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/scheduler/state/lease_table.h"
#include "server/scheduler/state/pool_registry.h"

namespace quarry::server {

/// Decides when a pool splits into groups of equal size, which tasks the groups take, and when they join again.
///
/// A pool takes the layout that keeps the most ranks busy with the tasks at the head of the queue. In a tie it takes
/// the smallest groups, since they exchange the fewest halos.
class SplitPolicy {
 public:
  SplitPolicy(Store& store, JobCatalog& jobs, JobQueue& queue, const PoolRegistry& pools, const LeaseTable& leases)
      : store_(store), jobs_(jobs), queue_(queue), pools_(pools), leases_(leases) {}

  /// The ranks of each group into which a pool without a task should split, or 0 if it should be whole.
  std::uint32_t group_ranks_for(const v1::Pool& pool);
  /// Whether the group that calls should wait for the others, and not for a task.
  bool must_rejoin(const v1::Pool& pool);
  /// The next task of the pool or the group that calls. The task stays queued.
  std::optional<TaskRecord> choose(const v1::Pool& pool);

  /// Whether another layout would serve the chains of this task's pool so much better that all should yield. It is
  /// asked at a commit.
  bool should_regroup(TaskId task);
  /// The number of running chains that would move to wider groups if pools like this one were idle.
  int chains_to_spread(const v1::Pool& like);
  /// Converts a time under this lease to that on the widest group of its pool, as if the task scaled perfectly.
  Seconds on_widest_group(const LeaseState& lease, Seconds time);

 private:
  struct Candidate {
    JobNumber job;
    int losses = 0;
  };
  struct Layout {
    std::uint32_t group_ranks = 0;
    std::uint32_t busy_ranks = 0;
  };

  /// The sizes of the groups that may run the task, in ascending order.
  std::vector<std::uint32_t> sizes_for(const Candidate& task, const v1::Pool& pool);
  bool suits(const Candidate& task, const v1::Pool& pool, std::uint32_t ranks);
  /// The pool's own tasks and then the queued ones, but no more than its share beside the pools that have none.
  std::vector<Candidate> candidates_for(const v1::Pool& pool);
  /// The ranks of the other pools that have no task and could run the job.
  std::uint64_t free_ranks_beside(const v1::Pool& pool, JobNumber job);
  /// The ranks that groups of this size would keep busy, if they took the tasks in order.
  std::uint32_t busy_ranks(const std::vector<Candidate>& tasks, const v1::Pool& pool, std::uint32_t group_ranks);
  Layout best_layout(const std::vector<Candidate>& tasks, const v1::Pool& pool);
  [[nodiscard]] bool are_chains(const std::vector<TaskId>& held) const;

  Store& store_;
  JobCatalog& jobs_;
  JobQueue& queue_;
  const PoolRegistry& pools_;
  const LeaseTable& leases_;
};

}  // namespace quarry::server
