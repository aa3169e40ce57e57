// The coordinator's jobs, tasks and results on disk. Every query of a job's work runs on an index. Not thread-safe,
// but for sync().
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "quarry/v1/admin.pb.h"
#include "quarry/v1/jobs.pb.h"
#include "quarry/v1/tasks.pb.h"
#include "server/store/database.h"

namespace quarry::server {

/// Grows in the order of submission.
using JobNumber = std::int64_t;
using TaskId = std::uint64_t;
/// The blob of each file that a job reads, by its name in the job.
using Files = std::map<std::string, std::string>;

/// The numbers are stored.
enum class TaskState {
  kQueued = 0,
  kLeased = 1,
  kDone = 2,
  kFailed = 3,
  kLostWorkers = 4,
  kCancelled = 5,
  kWaiting = 6
};

struct TaskRecord {
  TaskId id = 0;
  JobNumber job = 0;
  /// A chain's stream, or a configuration's index.
  std::uint64_t place = 0;
  /// The input file or the chain's start file, or empty.
  std::string file;
  TaskState state = TaskState::kQueued;
  std::uint32_t attempt = 0;
  /// Who holds the lease, or held it last.
  std::string pool;
  bool pool_is_local = false;
  /// The leases lost since the last commit, and how.
  int losses = 0;
  std::string loss_reasons;
  /// The last commit, so that its repetition is known.
  std::uint32_t committed_attempt = 0;
  std::uint64_t committed_sequence = 0;
  /// Without a blob until a chain's first commit.
  v1::Checkpoint checkpoint;
  /// The last one with other links.
  v1::Checkpoint spare;
  /// For a chain that went back to its spare: the results below this index are committed already.
  std::uint64_t delivered = 0;

  /// For the steps on a generated configuration: the job that makes it, which may be its own or none, and its stream.
  JobNumber source = 0;
  std::uint32_t stream = 0;
  /// From when that configuration exists until the task is done.
  v1::FileTask work;
};

/// Whether the task generates a Markov chain. Every other task runs the steps on one configuration.
inline bool is_chain(const TaskRecord& task, const v1::Job& job) { return task.source == 0 && job.has_generate(); }

struct CachedStep {
  v1::StepResult result;
  /// Of the configuration.
  std::string digest;
  /// With the configuration's fingerprint and provenance.
  v1::ConfigurationResult origin{};
};

class Store {
 public:
  explicit Store(const std::filesystem::path& file);

  void transaction(const std::function<void()>& changes) { database_.transaction(changes); }
  void sync() { database_.sync(); }

  /// The job is completed.
  JobNumber add_job(const std::string& request_id, const v1::Job& job, const Files& files, const std::string& owner);
  /// It has no tasks.
  JobNumber add_scan(const std::string& request_id, const std::string& name, const std::string& owner);
  void make_row(JobNumber number, JobNumber scan, const std::string& set);
  /// Empty unless it is a scan.
  std::vector<JobNumber> rows_of(JobNumber scan);
  std::string set_of(JobNumber row);
  void delete_job(JobNumber number);
  void define_job(JobNumber number, const v1::Job& job);
  void set_files(JobNumber number, const Files& files);
  void revise(JobNumber number);
  /// For a job that generates nothing.
  void count_a_configuration_for_each_task(JobNumber number);
  std::optional<JobNumber> job_with_id(const std::string& id);
  std::optional<JobNumber> job_with_request(const std::string& request_id);
  std::vector<JobNumber> jobs_named(const std::string& owner, const std::string& name);
  /// Newest first.
  std::vector<JobNumber> jobs_before(JobNumber number, int most);
  v1::Job job(JobNumber number);
  /// Without input.files, so it is small.
  v1::Job job_for_tasks(JobNumber number);
  Files files(JobNumber number);
  std::string blob_of_file(JobNumber number, const std::string& name);
  /// What is committed, so without activity. That of a scan has nothing of its rows.
  v1::JobStatus status(JobNumber number);
  std::uint64_t stored_configurations(JobNumber number);
  void add_updates(JobNumber number, std::int64_t updates);
  void add_failure(JobNumber number, const v1::Failure& failure, bool by_lost_workers);
  /// Those of results stay.
  void forget_failed_tasks(JobNumber number);
  bool is_paused(JobNumber number);
  void set_paused(JobNumber number, bool paused);

  // Tasks: store_tasks.cpp.
  TaskId add_task(JobNumber job, std::uint64_t place, const std::string& file, std::uint32_t stream = 0);
  /// It waits for a configuration of `source`.
  TaskId add_waiting_task(JobNumber job, JobNumber source, std::uint32_t stream, std::uint64_t index);
  std::optional<TaskRecord> task(TaskId id);
  std::optional<TaskRecord> chain_task(JobNumber job, std::uint32_t stream);
  /// The chain_identity() of a configuration that the job `source` has generated.
  std::string identity_of(JobNumber source, const v1::ConfigurationResult& result);
  std::vector<TaskRecord> tasks_of(JobNumber job);
  /// The oldest first.
  std::vector<TaskId> tasks_in(JobNumber job, TaskState state, int most = -1);
  bool has_queued_task(JobNumber job);
  std::vector<TaskId> tasks_waiting_for(JobNumber source, std::uint32_t stream, std::uint64_t index);
  std::optional<JobNumber> job_waiting_for(JobNumber source);
  std::vector<JobNumber> jobs_with_queued_tasks();
  std::vector<TaskRecord> leased_tasks();
  std::map<TaskState, std::int64_t> count_tasks();
  void save(const TaskRecord& task);
  /// Saves its place and its file.
  void move_task(const TaskRecord& task);
  void delete_task(TaskId id);
  /// Also forgets their lost leases. A task that lacks its configuration waits, in place of being queued.
  void move_tasks(JobNumber job, TaskState from, TaskState to);
  void requeue_finished_chains(JobNumber job);

  // Results and known steps: store_results.cpp.
  /// As the job's next event. An incomplete result gives way to it, but keeps its steps.
  void add_result(JobNumber job, v1::ConfigurationResult result);
  /// Without its failure, it no longer counts as done.
  void make_incomplete(JobNumber job, v1::ConfigurationResult result);
  void delete_result(JobNumber job, const v1::ConfigurationResult& result);
  /// Gives the results of files new places in the job's list.
  void move_results(JobNumber job, const std::map<std::uint64_t, std::uint64_t>& places);
  /// One page.
  v1::WatchJobResponse events_after(JobNumber job, std::uint64_t event);
  /// One page, from the result of an event, or from the first. The next page's token is such an event's number.
  v1::ListResultsResponse results_from(JobNumber job, std::optional<std::int64_t> event);

  std::optional<v1::ConfigurationResult> result(JobNumber job, std::uint32_t stream, std::uint64_t index);

  void cache_step(const std::string& key, JobNumber job, const CachedStep& step);
  std::optional<CachedStep> cached_step(const std::string& key);

  // The live page: store_views.cpp.
  /// A short page of serialised ConfigurationResults by their events, to be parsed with no lock held.
  std::map<std::uint64_t, std::string> raw_results_after(JobNumber job, std::uint64_t event);
  /// The oldest first.
  std::vector<v1::Failure> failures(JobNumber job, int most);

  // Tokens, blobs and copies: store_admin.cpp.
  /// Only the digest of its secret is kept.
  void add_token(const v1::Token& token, const std::string& digest);
  std::optional<v1::Token> token_with_digest(const std::string& digest);
  std::vector<v1::Token> tokens();
  void delete_token(const std::string& name);

  /// By a result, a job's file or a task.
  bool refers_to(const std::string& blob);
  std::vector<std::string> referenced_blobs();
  std::uint64_t bytes();
  /// To a new file, in which no worker of this coordinator holds a lease or can come to hold one.
  void copy_to(const std::filesystem::path& file);

 private:
  JobNumber add_heading(const std::string& request_id, const std::string& name, const std::string& owner);
  v1::JobStatus::State state_of(JobNumber job, bool has_failure);
  void add_saved_files(JobNumber job, const v1::StepResult& step);

  Database database_;
};

}  // namespace quarry::server
