#pragma once

#include <cstdint>

#include "server/scheduler/admin/garbage_collector.h"
#include "server/scheduler/tasks/ensemble_feeder.h"
#include "server/scheduler/tasks/lease_policy.h"
#include "server/scheduler/tasks/result_cache.h"
#include "server/scheduler/tasks/split_policy.h"

namespace quarry::server {

/// Checks a worker's commit, and stores its results and its checkpoint in one transaction.
class Committer {
 public:
  Committer(Store& store, BlobStore& blobs, Wakeups& wakeups, JobCatalog& jobs, JobQueue& queue, PoolRegistry& pools,
            LeaseTable& leases, GarbageCollector& garbage, LeasePolicy& policy, SplitPolicy& splits, ResultCache& cache,
            EnsembleFeeder& feeder)
      : store_(store),
        blobs_(blobs),
        wakeups_(wakeups),
        jobs_(jobs),
        queue_(queue),
        pools_(pools),
        leases_(leases),
        garbage_(garbage),
        policy_(policy),
        splits_(splits),
        cache_(cache),
        feeder_(feeder) {}

  v1::CommitResponse commit(const v1::CommitRequest& request);
  /// The number of commits since the coordinator started.
  [[nodiscard]] std::int64_t count() const { return count_; }

 private:
  void add_results(const TaskRecord& before, const v1::CommitRequest& request);
  void cache_steps(const TaskRecord& task, const v1::ConfigurationResult& result);
  /// Ends the lease of a finished task, or else tells its pool how to go on.
  v1::CommitResponse continue_or_end(const TaskRecord& task);
  /// Claims the commit's uploads, and lets go of the blobs that the task no longer refers to.
  void settle_blobs(const v1::CommitRequest& request, const TaskRecord& before, const TaskRecord& after);

  Store& store_;
  BlobStore& blobs_;
  Wakeups& wakeups_;
  JobCatalog& jobs_;
  JobQueue& queue_;
  PoolRegistry& pools_;
  LeaseTable& leases_;
  GarbageCollector& garbage_;
  LeasePolicy& policy_;
  SplitPolicy& splits_;
  ResultCache& cache_;
  EnsembleFeeder& feeder_;

  std::int64_t count_ = 0;
};

}  // namespace quarry::server
