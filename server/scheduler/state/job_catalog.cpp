#include "server/scheduler/state/job_catalog.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/job/facts.h"
#include "common/job/fit.h"
#include "server/refusal.h"

namespace quarry::server {

JobCatalog::Entry& JobCatalog::entry(JobNumber number) {
  if (const auto found = entries_.find(number); found != entries_.end()) return found->second;
  const v1::JobStatus status = store_.status(number);
  return entries_[number] = {{status.id(), status.owner(), store_.job_for_tasks(number), store_.is_paused(number)}};
}

const std::string& JobCatalog::needs(JobNumber number) {
  Entry& cached = entry(number);
  const v1::Job& job = cached.info.job;
  // A scan has no lattice, and so no needs.
  if (cached.needs.empty() && (job.has_generate() || job.has_input())) cached.needs = needs_of(job);
  return cached.needs;
}

const StepKeys& JobCatalog::step_keys(JobNumber number) {
  Entry& cached = entry(number);
  if (cached.step_keys) return *cached.step_keys;
  Files files;
  for (const std::string& name : step_files(cached.info.job)) files[name] = store_.blob_of_file(number, name);
  return cached.step_keys.emplace(cached.info.job, files);
}

void JobCatalog::record_commit(JobNumber number, Seconds least_time) {
  Entry& cached = entry(number);
  ++cached.commits;
  cached.info.least_time = least_time;
}

void JobCatalog::record_too_short(JobNumber number, Seconds length) {
  Seconds& least_time = entry(number).info.least_time;
  least_time = std::max(least_time, length);
}

std::uint64_t JobCatalog::commits(JobNumber number) const {
  const auto found = entries_.find(number);
  return found == entries_.end() ? 0 : found->second.commits;
}

JobNumber JobCatalog::with_id(const std::string& id) {
  const std::optional<JobNumber> number = store_.job_with_id(id);
  if (!number) throw Refusal(Code::kNotFound, fmt::format("there is no job {:?}", id));
  return *number;
}

JobNumber JobCatalog::find(const std::string& id_or_name, const Caller& caller) {
  const std::vector<JobNumber> numbers = matches(id_or_name, caller);
  if (!numbers.empty()) return only_match(numbers, id_or_name);
  throw Refusal(Code::kNotFound, fmt::format("there is no job {:?}; another user's name is USER/NAME", id_or_name));
}

JobNumber JobCatalog::find_to_change(const std::string& id_or_name, const Caller& caller) {
  const JobNumber number = find(id_or_name, caller);
  const std::string& owner = at(number).owner;
  if (caller.role == v1::Token::ROLE_ADMIN || caller.name == owner) return number;
  throw Refusal(Code::kPermissionDenied, fmt::format("job {} belongs to {}", id_or_name, owner));
}

JobNumber JobCatalog::find_ensemble(const std::string& id_or_name, const Caller& caller) {
  std::vector<JobNumber> numbers = matches(id_or_name, caller);
  std::erase_if(numbers, [&](JobNumber number) { return !at(number).job.has_generate(); });
  if (!numbers.empty()) return only_match(numbers, id_or_name);
  throw Refusal(Code::kInvalidArgument,
                fmt::format("no job that generates has the id or name {:?}; another user's is USER/NAME", id_or_name));
}

std::vector<JobNumber> JobCatalog::parts_of(JobNumber number) {
  std::vector<JobNumber> rows = store_.rows_of(number);
  if (rows.empty()) rows.push_back(number);
  return rows;
}

std::vector<JobNumber> JobCatalog::matches(const std::string& id_or_name, const Caller& caller) {
  if (const std::optional<JobNumber> number = store_.job_with_id(id_or_name)) return {*number};
  std::vector<JobNumber> own = store_.jobs_named(caller.name, id_or_name);
  const std::size_t slash = id_or_name.find('/');
  if (!own.empty() || slash == std::string::npos) return own;
  return store_.jobs_named(id_or_name.substr(0, slash), id_or_name.substr(slash + 1));
}

JobNumber JobCatalog::only_match(const std::vector<JobNumber>& numbers, const std::string& name) {
  if (numbers.size() == 1) return numbers.front();
  throw Refusal(Code::kInvalidArgument, fmt::format("{} jobs are named {:?}; give an id, such as {} for the newest",
                                                    numbers.size(), name, at(std::ranges::max(numbers)).id));
}

}  // namespace quarry::server
