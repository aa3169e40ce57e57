#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>

#include "server/scheduler/jobs/job_statuses.h"

namespace quarry::server {

/// Sends one reply of WatchJob, and returns whether the client still listens.
using Sender = std::function<bool(const v1::WatchJobResponse&)>;

/// The running calls of WatchJob. They send with the lock released, so that a slow client holds up nobody else.
class Watchers {
 public:
  Watchers(Store& store, Wakeups& wakeups, JobStatuses& statuses, Timing timing, std::int64_t most)
      : store_(store), wakeups_(wakeups), statuses_(statuses), timing_(timing), most_(most) {}

  /// Sends events and statuses until the job ends or the client leaves.
  void watch(JobNumber number, const v1::WatchJobRequest& request, const Sender& send, const IsCancelled& is_cancelled,
             Lock& lock);
  /// After Wakeups::close(), gives the watchers a moment to send what is committed and return.
  void drain(Lock& lock);
  [[nodiscard]] std::int64_t count() const { return count_; }

 private:
  struct Call {
    JobNumber job;
    /// The revision of the job whose events the client has seen.
    std::uint64_t revision;
    /// Releases the lock while it sends.
    Sender send;
    const IsCancelled& is_cancelled;
    Lock& lock;
  };

  void watch_job(const Call& call, std::uint64_t seen);
  void watch_scan(const Call& call, std::vector<std::uint64_t> seen);
  /// Sends a row's events after `seen`, and its status with the last. Returns whether the client still listens.
  bool send_row(const Call& call, JobNumber job, std::size_t row, const v1::JobStatus& status, std::uint64_t& seen);

  Store& store_;
  Wakeups& wakeups_;
  JobStatuses& statuses_;
  const Timing timing_;
  const std::int64_t most_;

  std::int64_t count_ = 0;
  std::condition_variable none_left_;
};

}  // namespace quarry::server
