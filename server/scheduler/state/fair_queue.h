#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "server/clock.h"
#include "server/store/store.h"

namespace quarry::server {

/// The ranks that each owner's tasks hold.
using Holdings = std::map<std::string, double>;

/// The order of jobs: first the owner with the least share, then that owner's highest priority, then the oldest job.
/// A share is the ranks that an owner holds now, plus their mean over about the last day.
class FairQueue {
 public:
  struct Entry {
    std::string owner;
    int priority;
    JobNumber job;
    /// A text that is equal for jobs that fit the same pools.
    std::string needs{};
  };

  /// The answer to an offer. kPassed skips this job, and kUnfit every job with the same needs. kEmpty removes the job.
  enum class Verdict { kTaken, kPassed, kUnfit, kEmpty };

  /// Adds a job, or updates its entry.
  void add(const Entry& entry);
  /// Offers the jobs in order, until one is taken.
  void offer(const Holdings& held, const std::function<Verdict(JobNumber)>& consider);
  [[nodiscard]] std::size_t jobs_of(const std::string& owner) const;

  [[nodiscard]] double share_of(const std::string& owner, const Holdings& held) const;
  /// Updates each owner's mean, given that these ranks were held for the time `elapsed`.
  void account(const Holdings& held, Seconds elapsed);

 private:
  /// A job's negated priority and its number, so that the smallest comes first.
  using Place = std::pair<int, JobNumber>;
  using ByNeeds = std::map<std::string, std::set<Place>>;

  /// Returns whether a job was taken.
  bool offer_of_owner(ByNeeds& jobs, const std::function<Verdict(JobNumber)>& consider);

  std::map<std::string, ByNeeds> jobs_;
  /// Each job's current entry, so that it is found when the job grows and its priority or its needs change.
  std::map<JobNumber, Entry> entries_;
  Holdings means_;
};

}  // namespace quarry::server
