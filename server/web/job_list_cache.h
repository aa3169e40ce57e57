#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "server/scheduler/coordinator.h"

namespace quarry::server::web {

/// A recent list of all jobs. Its viewers share it, so the scheduler's load does not grow with their number.
/// Thread-safe.
class JobListCache {
 public:
  explicit JobListCache(Coordinator& coordinator) : coordinator_(coordinator) {}

  /// All jobs, newest first, including the rows of scans.
  std::shared_ptr<const std::vector<v1::JobStatus>> jobs();

 private:
  Coordinator& coordinator_;
  std::mutex mutex_;
  std::shared_ptr<const std::vector<v1::JobStatus>> jobs_;
  Time fresh_until_;
};

}  // namespace quarry::server::web
