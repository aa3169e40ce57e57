#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/clock.h"
#include "server/scheduler/state/caller.h"
#include "server/scheduler/state/step_keys.h"
#include "server/store/store.h"

namespace quarry::server {

struct JobInfo {
  std::string id, owner;
  /// The job with defaults, without input.files.
  v1::Job job;
  bool is_paused = false;
  /// The time that a pool needs to commit anything: what one update or result took last, or the length of a lease that
  /// ended without a commit.
  Seconds least_time{0};
};

/// Finds jobs by id or name, and caches what the scheduler reads of them often. A lookup that fails throws Refusal.
class JobCatalog {
 public:
  explicit JobCatalog(Store& store) : store_(store) {}

  /// These references are valid until the job is invalidated.
  const JobInfo& at(JobNumber number) { return entry(number).info; }
  /// A text that is equal for jobs that fit the same pools.
  const std::string& needs(JobNumber number);
  const StepKeys& step_keys(JobNumber number);
  /// Drops the cache entry of a job that has changed in the store.
  void invalidate(JobNumber number) { entries_.erase(number); }

  /// Counts a commit in which each update or result took `least_time`.
  void record_commit(JobNumber number, Seconds least_time);
  /// Records that a lease of this length was too short for a commit.
  void record_too_short(JobNumber number, Seconds length);
  /// The job's commits since it was last invalidated.
  [[nodiscard]] std::uint64_t commits(JobNumber number) const;

  JobNumber with_id(const std::string& id);
  /// Finds a job by its id, by a name that the caller gave it, or by OWNER/NAME.
  JobNumber find(const std::string& id_or_name, const Caller& caller);
  /// Like find(), but the caller must be the job's owner or an administrator.
  JobNumber find_to_change(const std::string& id_or_name, const Caller& caller);
  /// Like find(), but only among the jobs that generate configurations.
  JobNumber find_ensemble(const std::string& id_or_name, const Caller& caller);
  /// The rows of a scan. For any other job, the job itself.
  std::vector<JobNumber> parts_of(JobNumber number);

 private:
  struct Entry {
    JobInfo info;
    std::string needs{};
    std::optional<StepKeys> step_keys{};
    std::uint64_t commits = 0;
  };

  Entry& entry(JobNumber number);
  std::vector<JobNumber> matches(const std::string& id_or_name, const Caller& caller);
  JobNumber only_match(const std::vector<JobNumber>& numbers, const std::string& name);

  Store& store_;
  std::map<JobNumber, Entry> entries_;
};

}  // namespace quarry::server
