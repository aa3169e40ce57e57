#include "server/web/progress_tracker.h"

#include <spdlog/spdlog.h>

#include <condition_variable>

namespace quarry::server::web {
namespace {

double in_seconds(Time time) { return Seconds(time.time_since_epoch()).count(); }

}  // namespace

ProgressTracker::ProgressTracker(Coordinator& coordinator)
    : coordinator_(coordinator), watcher_([this](const std::stop_token& stop) { watch(stop); }) {}

std::optional<Seconds> ProgressTracker::time_left(const v1::JobStatus& status) {
  const std::lock_guard lock(mutex_);
  const auto found = jobs_.find(status.id());
  if (found == jobs_.end()) return std::nullopt;
  const std::optional<double> left = found->second.pace.seconds_left(status, in_seconds(Time::clock::now()));
  return left ? std::optional(Seconds(*left)) : std::nullopt;
}

void ProgressTracker::watch(const std::stop_token& stop) {
  constexpr Seconds kPeriod{1};
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any alarm;
  while (!alarm.wait_for(lock, stop, kPeriod, [&] { return stop.stop_requested(); })) {
    try {
      record(coordinator_.running_jobs());
    } catch (const std::runtime_error& error) {
      spdlog::error("cannot tell the pace of jobs: {}", error.what());
    }
  }
}

void ProgressTracker::record(const std::vector<v1::JobStatus>& running) {
  // Between two tasks a job holds no lease for a moment. After a longer wait, its old pace says nothing.
  constexpr Seconds kLongestGap{5};
  const std::lock_guard lock(mutex_);
  const Time now = Time::clock::now();
  for (const v1::JobStatus& status : running) {
    Watched& job = jobs_[status.id()];
    job.pace.record(status, in_seconds(now));
    job.seen = now;
  }
  std::erase_if(jobs_, [&](const auto& entry) { return now - entry.second.seen > kLongestGap; });
}

}  // namespace quarry::server::web
