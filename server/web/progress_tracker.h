#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "common/job/pace.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server::web {

/// Measures how fast jobs advance. It watches them all the time, so a page that has just been opened can tell the time
/// left even if an update takes an hour. Thread-safe.
class ProgressTracker {
 public:
  explicit ProgressTracker(Coordinator& coordinator);

  /// Returns nothing unless the job is running and has been seen to advance twice.
  std::optional<Seconds> time_left(const v1::JobStatus& status);

 private:
  struct Watched {
    JobPace pace;
    Time seen;
  };

  void watch(const std::stop_token& stop);
  void record(const std::vector<v1::JobStatus>& running);

  Coordinator& coordinator_;
  std::mutex mutex_;
  std::map<std::string, Watched> jobs_;
  std::jthread watcher_;
};

}  // namespace quarry::server::web
