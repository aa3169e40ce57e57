// The rules of the Jobs, Tasks and Admin services, which the .proto files state. Thread-safe. Calls throw Refusal.
// Nobody may be told what a call has done or seen until sync() has returned.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/job/status.h"
#include "server/clock.h"
#include "server/limits.h"
#include "server/scheduler/fair_queue.h"
#include "server/scheduler/step_keys.h"
#include "server/scheduler/submission.h"
#include "server/store/blob_store.h"
#include "server/store/store.h"

namespace quarry::server {

struct Timing {
  static constexpr int kLeasesInStall = 30;
  static constexpr int kLeasesInTurn = 10;

  /// The silence that loses a lease.
  Seconds lease{60};
  /// The longest wait of AcquireTask.
  Seconds acquire{10};

  /// How long `progress` may stand still.
  [[nodiscard]] Seconds stall() const { return kLeasesInStall * lease; }
  /// How long a chain keeps its pool from an owner with a smaller share.
  [[nodiscard]] Seconds turn() const { return kLeasesInTurn * lease; }
};

/// Whether the caller of a waiting call has hung up.
using Abandoned = std::function<bool()>;
using Sender = std::function<bool(const v1::WatchJobResponse&)>;

/// By default the holder of the state's token file.
struct Caller {
  std::string name = "admin";
  v1::Token::Role role = v1::Token::ROLE_ADMIN;
};

struct Census {
  std::map<TaskState, std::int64_t> tasks;
  std::int64_t idle_pools = 0, busy_pools = 0, watchers = 0;
  /// Since the start.
  std::int64_t commits = 0, lost_leases = 0;
};

class Coordinator {
 public:
  /// Renews the stored leases, and frees those of an earlier local pool.
  Coordinator(Store& store, BlobStore& blobs, Timing timing, Clock clock, const Limits& limits = {});

  void sync() { store_.sync(); }

  // Clients: admission.cpp, jobs.cpp and scans.cpp.
  v1::JobStatus submit(const v1::SubmitJobRequest& request, const Caller& caller = {});
  v1::GetJobResponse get_job(const std::string& id, const Caller& caller = {});
  v1::ListJobsResponse list_jobs(const std::string& page_token);
  /// Calls `send` until the job has ended, or that returns false.
  void watch(const v1::WatchJobRequest& request, const Sender& send, const Abandoned& abandoned,
             const Caller& caller = {});
  v1::ListResultsResponse list_results(const v1::ListResultsRequest& request, const Caller& caller = {});

  // Changes to a job: control.cpp.
  v1::JobStatus cancel(const std::string& id, const Caller& caller = {});
  v1::JobStatus set_paused(const std::string& id, bool paused, const Caller& caller = {});
  v1::JobStatus retry(const std::string& id, const Caller& caller = {});
  v1::JobStatus extend(const std::string& id, std::int64_t configurations, const Caller& caller = {});
  v1::JobStatus delete_job(const std::string& id, const Caller& caller = {});

  // Configurations that one job makes and another measures: ensembles.cpp.
  v1::ListEnsemblesResponse list_ensembles(const v1::ListEnsemblesRequest& request, const Caller& caller = {});

  // Administrators: admin.cpp.
  v1::Token create_token(v1::Token token);
  v1::ListTokensResponse list_tokens();
  v1::Token revoke_token(const std::string& name);
  std::optional<Caller> holder_of(std::string_view secret);
  v1::CollectGarbageResponse collect_garbage();
  v1::SnapshotResponse snapshot();
  Census census();
  /// To be called now and then. It holds room for deleting jobs, revoking tokens and one backup.
  void keep_reserve();
  /// A call has met DiskFull, and statuses say so for a while.
  void note_full_disk();

  // Workers: leases.cpp, commits.cpp and choice.cpp.
  std::optional<v1::Task> acquire(const v1::Pool& pool, const Abandoned& abandoned);
  /// Whether the pool should exit.
  bool is_dismissed(const std::string& pool);
  /// The queued tasks that a pool like this could take, up to `most`.
  int waiting_tasks(const v1::Pool& pool, int most);
  v1::HeartbeatResponse heartbeat(const v1::HeartbeatRequest& request);
  v1::CommitResponse commit(const v1::CommitRequest& request);
  void release(const v1::ReleaseTaskRequest& request);
  /// To be called now and then. Returns the ids of the pools that lost a lease.
  std::vector<std::string> expire_leases();
  /// For when the coordinator itself was suspended, and so could hear nobody.
  void renew_leases();

  // Pools: pools.cpp.
  v1::ListPoolsResponse list_pools();
  void local_pool_starts(const std::string& id);
  /// It gets no more tasks and waits for none, but may still commit. Returns whether it holds a task.
  bool local_pool_stops();
  void local_pool_ended(const std::string& last_words);
  /// What the local pool has measured, or 0.
  Seconds local_checkpoint_time();
  /// Why a cluster has not started the pools of this name, or empty.
  void note_held_back(const std::string& name, const std::string& reason);

  // The live page: views.cpp.
  /// Those that hold a lease, and their scans.
  std::vector<v1::JobStatus> running_jobs();
  std::map<std::uint64_t, std::string> raw_results_after(const std::string& id, std::uint64_t event);
  std::vector<v1::Failure> failures(const std::string& id, int most);

  /// Ends every waiting call, now and later, as unavailable. Watchers first get what is committed.
  void close();

 private:
  /// What the scheduler asks of a job again and again.
  struct LiveJob {
    std::string id, owner;
    /// Without input.files.
    v1::Job job;
    bool is_paused = false;
    /// What its smallest piece of work took last, or what was too short for one.
    Seconds least_time{0};
    std::optional<StepKeys> keys{};
    /// Equal for jobs that fit the same pools.
    std::string needs{};
    std::uint64_t commits = 0;
  };

  /// What is known of a lease beyond what the store keeps.
  struct LiveLease {
    JobNumber job = 0;
    std::string pool;
    std::string owner;
    std::uint32_t ranks = 1;
    bool is_chain = false;
    bool has_committed = false;
    /// Another job's turn has come.
    bool is_outranked = false;
    Time began;
    Time committed;
    Time heard;
    Time moved;
    std::uint64_t progress = 0;
    std::uint64_t committed_update = 0;
    std::uint64_t reported_update = 0;
    std::string activity;
    std::string warning{};
    /// It may have sent blobs to the coordinator's previous run, and not have committed them yet.
    bool may_have_unknown_uploads = false;
  };

  struct KnownPool {
    v1::Pool pool;
    Time heard;
    /// Tells the pool's waiting AcquireTask from those that it gave up; 0 if none waits.
    std::uint64_t waiting_call = 0;
    /// Those that had its id before.
    std::set<std::string> earlier_instances{};
  };

  struct LocalPoolState {
    std::string id;
    bool heard = false;
    bool stopping = false;
    std::string failure;
    bool has_lone_ranks = false;
  };

  using Lock = std::unique_lock<std::mutex>;

  /// Workers queue apart, so that a client waits for one of them and not for all.
  Lock lock_for_worker();

  // The rest need the mutex held.
  void wait(std::condition_variable& condition, Lock& lock, Seconds longest);
  void announce_work();

  LiveJob& live(JobNumber number);
  /// For a job that may have gained queued tasks.
  void enqueue(JobNumber number);
  /// For one that has changed in the store.
  void enqueue_afresh(JobNumber number);

  JobNumber job_number(const std::string& id);
  /// Those that an id, one of the caller's names or OWNER/NAME may mean.
  std::vector<JobNumber> jobs_called(const std::string& id_or_name, const Caller& caller);
  JobNumber only_job(const std::vector<JobNumber>& numbers, const std::string& name);
  JobNumber job_called(const std::string& id_or_name, const Caller& caller);
  JobNumber job_to_change(const std::string& id, const Caller& caller);
  v1::JobStatus status_of(JobNumber number);
  /// Newest first. Returns the next page's token.
  std::string for_page_of_jobs(const std::string& page_token, const std::function<void(JobNumber)>& visit);
  void watch_job(JobNumber number, std::uint64_t seen, std::uint64_t revision, const Sender& send,
                 const Abandoned& abandoned, Lock& lock);
  static void require_revision(const v1::JobStatus& status, std::uint64_t revision);
  static void require_events(const v1::JobStatus& status, std::uint64_t seen);

  /// A scan's rows, or else the job itself.
  std::vector<JobNumber> parts_of(JobNumber number);
  std::vector<v1::JobStatus> statuses_of(const std::vector<JobNumber>& rows);
  v1::JobStatus status_of_scan(JobNumber scan, const std::vector<v1::JobStatus>& rows);
  void watch_scan(JobNumber scan, std::vector<std::uint64_t> seen, std::uint64_t revision, const Sender& send,
                  const Abandoned& abandoned, Lock& lock);

  v1::JobStatus resubmit(JobNumber number, const v1::SubmitJobRequest& request, const std::vector<Submission>& parts);
  /// Stores new jobs in the transaction of `first`, which returns their scan, or 0. Returns that, or else the one job.
  JobNumber admit(const std::string& request_id, std::span<const Submission> parts, const std::string& owner,
                  const std::function<JobNumber()>& first);
  void require_room(const std::string& owner, std::size_t jobs);
  void add_tasks(JobNumber number, const Submission& submission);
  void add_task(JobNumber number, const v1::Job& job, const Selected& selected);

  // How a job grows: growth.cpp. These are parts of a transaction.
  void grow(JobNumber number, Submission next);
  /// Returns whether it has changed any task.
  bool match_inputs(JobNumber number, const Submission& next, const Files& earlier_files);
  /// The same.
  bool complete_results(JobNumber number, const Submission& next, bool has_other_steps);
  void queue_completion(JobNumber number, std::optional<TaskRecord> task, const v1::ConfigurationResult& result,
                        const Selected* selected);
  /// After the transaction.
  void forget_revoked_leases();

  /// Runs one transaction that changes each part of a job, and returns its status.
  v1::JobStatus change(JobNumber number, const std::function<void(JobNumber)>& changes);
  void queue_again(JobNumber number);

  JobNumber ensemble_named(const std::string& id_or_name, const Caller& caller);
  /// Gives a job's waiting tasks the configurations that exist.
  void feed(JobNumber number);
  /// `base` is the result that its steps add to.
  void feed_task(TaskRecord task, const std::string& blob, const v1::ConfigurationResult& base);
  void feed_dependents(JobNumber source, const v1::ConfigurationResult& result);
  std::string identity_of(JobNumber source, const v1::ConfigurationResult& result);

  const StepKeys& keys_of(JobNumber number);
  void keep_steps(const TaskRecord& task, const v1::ConfigurationResult& result);
  void add_known_steps(const TaskRecord& task, const v1::Pool& pool, v1::Task& described);
  v1::ConfigurationResult known_steps(const TaskRecord& task, const v1::Pool& pool, const std::string& blob,
                                      const std::string& identity);

  Holdings holdings() const;
  FairQueue::Verdict verdict_on_unfit(JobNumber number, const v1::Pool& pool);
  std::optional<std::string> why_not(JobNumber number, const v1::Pool& pool);
  std::optional<TaskRecord> choose(const v1::Pool& pool, const Holdings& held);
  bool is_outranked(const LiveLease& lease);
  bool must_yield(const LiveLease& lease);
  std::uint32_t idle_pools_for(const LiveLease& lease);

  std::optional<v1::Task> lease_to(const v1::Pool& pool);
  v1::Task describe(const TaskRecord& task, const v1::Job& job);
  LiveLease& track(const TaskRecord& task);
  TaskRecord task_of(const v1::Lease& lease);
  static void require_current(const v1::Lease& lease, const TaskRecord& task);
  std::optional<TaskId> task_held_by(const std::string& pool) const;
  void requeue(TaskRecord task);
  bool go_back(TaskRecord task);
  void lose(TaskRecord task, const std::string& last_words);
  void end_lease(const TaskRecord& task, const std::optional<v1::Failure>& failure);

  void require_blob(const std::string& blob, const std::string& purpose) const;
  void add_results(const TaskRecord& before, const v1::CommitRequest& request);
  void settle_blobs(const v1::CommitRequest& request, const TaskRecord& before, const TaskRecord& after);
  void delete_replaced_blobs();
  bool has_unknown_uploads() const;

  KnownPool& hear(const v1::Pool& pool);
  bool is_present(const KnownPool& known) const;
  std::string why_waiting(JobNumber number);
  std::string why_held_back(const std::string& name = {}) const;
  std::string disk_failure() const;

  Store& store_;
  BlobStore& blobs_;
  const Timing timing_;
  const Clock clock_;
  const Limits limits_;

  std::mutex holders_mutex_;
  /// By the digest of their tokens. They have a mutex of their own, as every call asks for one.
  std::map<std::string, Caller> holders_;

  std::mutex turnstile_, mutex_;
  std::condition_variable work_queued_;
  std::condition_variable status_changed_;
  std::map<JobNumber, LiveJob> jobs_;
  FairQueue queue_;
  Time accounted_;
  std::map<TaskId, LiveLease> leases_;
  std::map<std::string, KnownPool> pools_;
  LocalPoolState local_;
  std::map<std::string, std::string> held_back_;
  std::optional<Time> last_full_disk_;
  /// The copies of the database that backups may still be reading, the oldest first.
  std::deque<std::string> snapshots_;
  std::set<std::string> replaced_blobs_;
  std::uint64_t acquire_calls_ = 0;
  std::int64_t commits_ = 0, lost_leases_ = 0;
  int watchers_ = 0;
  bool closed_ = false;
};

}  // namespace quarry::server
