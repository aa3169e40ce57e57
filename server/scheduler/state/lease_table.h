#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/scheduler/state/job_queue.h"

namespace quarry::server {

/// A task fails when it has lost so many workers in a row.
inline constexpr int kMostLosses = 3;

/// What the coordinator knows of a lease in memory. The store keeps only its task, attempt and pool.
struct LeaseState {
  JobNumber job = 0;
  std::string pool;
  std::string owner;
  /// The ranks that run the task, and their group if the pool is split. After a restart, a heartbeat tells both.
  std::uint32_t ranks = 1;
  std::optional<std::uint32_t> group;
  bool is_chain = false;
  bool has_committed = false;
  /// At the last commit, another job had a better claim to its ranks, or its pool was to join its groups.
  bool is_preempted = false;
  /// The lease is older than this process, so its pool may have uploaded blobs of which the BlobStore has no record.
  bool may_have_unknown_uploads = false;

  Time began;
  /// These three start at `began`.
  Time last_commit, last_heartbeat, last_progress;
  std::uint64_t committed_update = 0;

  /// These four are from the last heartbeat.
  std::uint64_t progress = 0;
  std::uint64_t reported_update = 0;
  std::string activity, warning;
};

/// Throws Refusal unless the lease is the one that holds the task now.
void require_current(const v1::Lease& lease, const TaskRecord& task);

/// The leases under which pools hold tasks, and the ways in which a lease ends.
class LeaseTable {
 public:
  /// Renews the stored leases. It requeues those of a local pool, which ended with the previous coordinator.
  LeaseTable(Store& store, JobCatalog& jobs, JobQueue& queue, Clock clock);

  [[nodiscard]] const std::map<TaskId, LeaseState>& all() const { return leases_; }
  [[nodiscard]] const LeaseState& at(TaskId task) const { return leases_.at(task); }
  [[nodiscard]] std::vector<TaskId> tasks_held_by(const std::string& pool) const;
  /// The ranks that each owner holds, on every pool but the one with the id `except`.
  [[nodiscard]] Holdings holdings(const std::string& except = {}) const;
  /// The number of leases lost since the coordinator started.
  [[nodiscard]] std::int64_t lost() const { return lost_; }
  /// The task that a worker's lease names, whether or not the lease is current. Throws Refusal if there is none.
  TaskRecord task_of(const v1::Lease& lease);

  /// Starts to track a task that has been saved as leased.
  const LeaseState& add(const TaskRecord& task, const v1::Pool& pool);
  /// Returns whether the heartbeat changes the job's status.
  bool record_heartbeat(const v1::HeartbeatRequest& request);
  /// Returns the time since the lease's previous commit, or since its start.
  Seconds record_commit(const TaskRecord& task);
  void set_preempted(TaskId task, bool is_preempted) { leases_.at(task).is_preempted = is_preempted; }
  /// Acts as if every pool had just sent a heartbeat that reports no progress.
  void excuse_silence();
  /// Acts as if every pool had just reported progress.
  void renew_all();

  // Each of these four ends a lease, in a transaction of its own.
  void requeue(TaskRecord task);
  void fail(TaskRecord task, const v1::Failure& failure);
  /// The task's worker has died or hung. The task is requeued, unless it has lost too many workers in a row.
  void lose(TaskRecord task, const std::string& reason);
  /// A chain's checkpoint is gone. The chain is requeued at the checkpoint before, or else at its start, and computes
  /// the same bits again.
  void roll_back(TaskRecord task);

  /// Stops tracking a task that has been saved in another state.
  void remove(TaskId task) { leases_.erase(task); }
  /// Stops tracking the tasks that a change to their job has cancelled, requeued or deleted.
  void remove_revoked();

 private:
  LeaseState& track(const TaskRecord& task);
  /// Saves the task and what `more_changes` adds in one transaction, and removes its lease.
  void end(const TaskRecord& task, const std::function<void()>& more_changes);
  void end_as_failed(const TaskRecord& task, const v1::Failure& failure);

  Store& store_;
  JobCatalog& jobs_;
  JobQueue& queue_;
  const Clock clock_;

  std::map<TaskId, LeaseState> leases_;
  std::int64_t lost_ = 0;
};

}  // namespace quarry::server
