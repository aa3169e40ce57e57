#pragma once

#include <string>

#include "server/scheduler/state/job_queue.h"

namespace quarry::server {

/// Hands generated configurations to the tasks that wait to measure them, and queues those tasks. Every call writes to
/// the store, so it belongs in a transaction.
class EnsembleFeeder {
 public:
  EnsembleFeeder(Store& store, JobQueue& queue) : store_(store), queue_(queue) {}

  /// Feeds those of the job's waiting tasks whose configurations exist already.
  void feed_job(JobNumber number);
  /// Feeds the tasks of all jobs that wait for a configuration which `source` has just stored.
  void feed_dependents(JobNumber source, const v1::ConfigurationResult& result);
  /// Feeds one task. Its steps will be added to the result `base`.
  void feed_task(TaskRecord task, const std::string& blob, const v1::ConfigurationResult& base);

 private:
  Store& store_;
  JobQueue& queue_;
};

}  // namespace quarry::server
