#pragma once

#include <string>

#include "server/scheduler/state/job_catalog.h"
#include "server/store/blob_store.h"

namespace quarry::server {

/// The stored results of single steps, by their StepKeys. Any job that asks for the same step on the same configuration
/// reuses the result. Both calls write to the store, so they belong in a transaction.
class ResultCache {
 public:
  ResultCache(Store& store, const BlobStore& blobs, JobCatalog& jobs) : store_(store), blobs_(blobs), jobs_(jobs) {}

  /// Caches the steps of a result, whole or partial, that the pool has computed for the task.
  void insert(const TaskRecord& task, const v1::Pool& pool, const v1::ConfigurationResult& result);
  /// Sets the field `known` of a task's message to the steps that the pool need not compute.
  void attach(const TaskRecord& task, const v1::Pool& pool, v1::Task& message);

 private:
  v1::ConfigurationResult look_up(const TaskRecord& task, const v1::Pool& pool, const std::string& blob,
                                  const std::string& identity);

  Store& store_;
  const BlobStore& blobs_;
  JobCatalog& jobs_;
};

}  // namespace quarry::server
