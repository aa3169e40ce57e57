// The coordinator's jobs, tasks and results on disk. Every query runs on an index. Not thread-safe.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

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
enum class TaskState { kQueued = 0, kLeased = 1, kDone = 2, kFailed = 3, kLostWorkers = 4, kCancelled = 5 };

struct TaskRecord {
  TaskId id = 0;
  JobNumber job = 0;
  /// A chain's stream, or a file's index.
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
  std::string last_words;
  /// The last commit, so that its repetition is known.
  std::uint32_t committed_attempt = 0;
  std::uint64_t committed_sequence = 0;
  /// Without a blob until a chain's first commit.
  v1::Checkpoint checkpoint;
};

class Store {
 public:
  explicit Store(const std::filesystem::path& file);

  void transaction(const std::function<void()>& changes) { database_.transaction(changes); }

  /// The job is completed.
  JobNumber add_job(const std::string& request_id, const v1::Job& job, const Files& files);
  void define_job(JobNumber number, const v1::Job& job);
  std::optional<JobNumber> job_with_id(const std::string& id);
  std::optional<JobNumber> job_with_request(const std::string& request_id);
  /// Newest first.
  std::vector<JobNumber> jobs_before(JobNumber number, int most);
  v1::Job job(JobNumber number);
  /// Without input.files, so it is small.
  v1::Job job_for_tasks(JobNumber number);
  Files files(JobNumber number);
  std::string blob_of_file(JobNumber number, const std::string& name);
  /// What is committed, so without activity.
  v1::JobStatus status(JobNumber number);
  void add_updates(JobNumber number, std::uint64_t updates);
  void add_failure(JobNumber number, const v1::Failure& failure, bool by_lost_workers);
  void forget_lost_workers(JobNumber number);

  void add_task(JobNumber job, std::uint64_t place, const std::string& file);
  std::optional<TaskRecord> task(TaskId id);
  /// The first queued task of the oldest job after the given one that has any.
  std::optional<TaskRecord> first_queued_after(JobNumber job);
  std::vector<TaskRecord> leased_tasks();
  void save(const TaskRecord& task);
  /// Also forgets their lost leases.
  void move_tasks(JobNumber job, TaskState from, TaskState to);

  /// As the job's next event.
  void add_result(JobNumber job, const v1::ConfigurationResult& result);
  /// One page.
  v1::WatchJobResponse events_after(JobNumber job, std::uint64_t event);
  /// One page, from the result of an event, or from the first. The next page's token is such an event's number.
  v1::ListResultsResponse results_from(JobNumber job, std::optional<std::int64_t> event);

  /// By a result, a job's file or a checkpoint.
  bool is_named(const std::string& blob);

 private:
  v1::JobStatus::State state_of(JobNumber job, bool has_failure);

  Database database_;
};

}  // namespace quarry::server
