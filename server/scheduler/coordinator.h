#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/limits.h"
#include "server/scheduler/admin/snapshots.h"
#include "server/scheduler/admin/token_registry.h"
#include "server/scheduler/jobs/admission.h"
#include "server/scheduler/jobs/job_control.h"
#include "server/scheduler/jobs/listings.h"
#include "server/scheduler/jobs/watchers.h"
#include "server/scheduler/tasks/committer.h"
#include "server/scheduler/tasks/dispatcher.h"

namespace quarry::server {

/// The numbers behind /metrics.
struct Counters {
  std::map<TaskState, std::int64_t> tasks;
  std::int64_t idle_pools = 0, busy_pools = 0, watchers = 0;
  /// These two count from the coordinator's start.
  std::int64_t commits = 0, lost_leases = 0;
};

/// The thread-safe front of the scheduler, whose rules the .proto files of Jobs, Tasks and Admin state. Each call takes
/// the mutex and hands over to the pieces, which do not lock for themselves. Calls throw Refusal.
///
/// A call does not wait for the disk. Call sync() before telling anyone what it has done or seen.
class Coordinator {
 public:
  Coordinator(Store& store, BlobStore& blobs, Timing timing, Clock clock, const Limits& limits = {});

  /// Returns once all earlier calls are on disk. It does not take the mutex.
  void sync() { store_.sync(); }
  /// Makes every call that waits, now or later, fail as unavailable. Watchers first get what is committed.
  void close();

  // For clients.
  v1::JobStatus submit(const v1::SubmitJobRequest& request, const Caller& caller = {});
  v1::JobStatus cancel(const std::string& id, const Caller& caller = {});
  v1::JobStatus set_paused(const std::string& id, bool paused, const Caller& caller = {});
  v1::JobStatus retry(const std::string& id, const Caller& caller = {});
  v1::JobStatus extend(const std::string& id, std::int64_t configurations, const Caller& caller = {});
  v1::JobStatus delete_job(const std::string& id, const Caller& caller = {});
  v1::GetJobResponse get_job(const std::string& id, const Caller& caller = {});
  v1::ListJobsResponse list_jobs(const std::string& page_token);
  v1::ListResultsResponse list_results(const v1::ListResultsRequest& request, const Caller& caller = {});
  v1::ListEnsemblesResponse list_ensembles(const v1::ListEnsemblesRequest& request, const Caller& caller = {});
  v1::ListPoolsResponse list_pools();
  /// Calls `send` until the job has ended or `send` returns false.
  void watch(const v1::WatchJobRequest& request, const Sender& send, const IsCancelled& is_cancelled,
             const Caller& caller = {});

  // For workers.
  v1::AcquireTaskResponse acquire(const v1::Pool& pool, const IsCancelled& is_cancelled);
  v1::HeartbeatResponse heartbeat(const v1::HeartbeatRequest& request);
  v1::CommitResponse commit(const v1::CommitRequest& request);
  void release(const v1::ReleaseTaskRequest& request);

  // For administrators, and for authentication.
  v1::Token create_token(v1::Token token);
  v1::ListTokensResponse list_tokens();
  v1::Token revoke_token(const std::string& name);
  std::optional<Caller> holder_of(std::string_view secret);
  v1::CollectGarbageResponse collect_garbage();
  v1::SnapshotResponse snapshot();

  // For the server's upkeep.
  /// Call it periodically. Returns the ids of the pools that lost a lease.
  std::vector<std::string> expire_leases();
  /// Call it after the coordinator's process was suspended, since no heartbeat could arrive meanwhile.
  void renew_leases();
  /// Call it periodically, to keep disk space in reserve.
  void keep_reserve();
  /// Call it when a call has thrown DiskFull. Statuses then carry a warning for a while.
  void note_full_disk();

  // For the code that starts pools.
  void local_pool_starts(const std::string& id);
  /// The local pool gets no more tasks, but may still commit. Returns whether it holds a task.
  bool local_pool_stops();
  void local_pool_ended(const std::string& log_tail);
  /// The time that the local pool's last checkpoint took, or 0.
  Seconds local_checkpoint_time();
  /// The number of tasks that pools like this could take, up to `most`: those that are queued, and the chains that
  /// share a split pool for want of another.
  int waiting_tasks(const v1::Pool& pool, int most);
  /// Records why a cluster has not started the pools of this name. An empty reason clears it.
  void note_held_back(const std::string& name, const std::string& reason);

  // For the live page and the metrics.
  /// The jobs that hold a lease, followed by their scans.
  std::vector<v1::JobStatus> running_jobs();
  std::map<std::uint64_t, std::string> raw_results_after(const std::string& id, std::uint64_t event);
  std::vector<v1::Failure> failures(const std::string& id, int most);
  Counters counters();

 private:
  /// Workers first queue at the turnstile, so that a client competes for the mutex with one of them and not with all.
  Lock lock_for_worker();

  Store& store_;
  const Timing timing_;
  const Clock clock_;
  std::mutex turnstile_, mutex_;

  // Each piece uses only those above it.
  Wakeups wakeups_;
  JobCatalog jobs_;
  JobQueue queue_;
  PoolRegistry pools_;
  LeaseTable leases_;

  TokenRegistry tokens_;
  DiskMonitor disk_;
  GarbageCollector garbage_;
  Snapshots snapshots_;

  ResultCache cache_;
  EnsembleFeeder feeder_;
  LeasePolicy policy_;
  SplitPolicy splits_;
  Dispatcher dispatcher_;
  Committer committer_;

  TaskPlanner planner_;
  Admission admission_;
  JobStatuses statuses_;
  JobControl control_;
  Listings listings_;
  Watchers watchers_;
};

}  // namespace quarry::server
