#pragma once

#include <optional>

#include "server/scheduler/jobs/submission.h"
#include "server/scheduler/tasks/ensemble_feeder.h"
#include "server/store/blob_store.h"

namespace quarry::server {

/// Turns the definition of a job into tasks, when the job is new and when it grows. Every call writes to the store, so
/// it belongs in a transaction.
class TaskPlanner {
 public:
  TaskPlanner(Store& store, const BlobStore& blobs, JobCatalog& jobs, EnsembleFeeder& feeder)
      : store_(store), blobs_(blobs), jobs_(jobs), feeder_(feeder) {}

  /// Adds the tasks of a new job: one for each stream, or for each configuration that it reads.
  void add_tasks(JobNumber number, const Submission& submission);
  /// Redefines a job, keeps all that it has done, and adds tasks for what is missing. Throws Refusal if the new
  /// definition would alter a result. It may revoke leases, so call LeaseTable::remove_revoked() afterwards.
  void grow(JobNumber number, Submission next);
  /// Requeues the job's tasks that have failed or were cancelled.
  void retry_tasks(JobNumber number);

 private:
  void add_task(JobNumber number, const v1::Job& job, const Selected& selected);
  /// Adds, renames and deletes tasks to match the new input. Returns whether any task has changed.
  bool match_inputs(JobNumber number, const Submission& next, const Files& earlier_files);
  /// Reopens the results that lack a step or whose input could not be read. Returns whether there were any.
  bool reopen_results(JobNumber number, const Submission& next, bool has_other_steps);
  /// Queues the task that completes a result. For a configuration that the job generated itself, `selected` is null
  /// and there may be no task yet.
  void queue_completion(JobNumber number, std::optional<TaskRecord> task, const v1::ConfigurationResult& result,
                        const Selected* selected);

  Store& store_;
  const BlobStore& blobs_;
  JobCatalog& jobs_;
  EnsembleFeeder& feeder_;
};

}  // namespace quarry::server
