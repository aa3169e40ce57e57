#include "server/scheduler/jobs/listings.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <set>
#include <utility>

#include "server/refusal.h"

namespace quarry::server {
namespace {

constexpr int kJobsPerPage = 200;

std::optional<std::int64_t> number_in_token(const std::string& page_token) {
  if (page_token.empty()) return std::nullopt;
  std::int64_t number = 0;
  const char* const end = page_token.data() + page_token.size();
  const auto read = std::from_chars(page_token.data(), end, number);
  if (read.ec != std::errc() || read.ptr != end) {
    throw Refusal(Code::kInvalidArgument, "the page token is not one that the coordinator gave");
  }
  return number;
}

}  // namespace

v1::GetJobResponse Listings::job(const std::string& id, const Caller& caller) {
  const JobNumber number = jobs_.find(id, caller);
  v1::GetJobResponse response;
  *response.mutable_status() = statuses_.of(number);
  *response.mutable_job() = store_.job(number);
  for (const JobNumber part : store_.rows_of(number)) {
    v1::ScanRow& row = *response.add_scan();
    row.set_set(store_.set_of(part));
    *row.mutable_job() = store_.job(part);
    *row.mutable_status() = statuses_.of(part);
  }
  return response;
}

std::string Listings::for_page_of_jobs(const std::string& page_token, const std::function<void(JobNumber)>& visit) {
  const JobNumber before = number_in_token(page_token).value_or(std::numeric_limits<JobNumber>::max());
  std::vector<JobNumber> numbers = store_.jobs_before(before, kJobsPerPage + 1);
  const bool has_more = numbers.size() > kJobsPerPage;
  if (has_more) numbers.pop_back();
  for (const JobNumber number : numbers) visit(number);
  return has_more ? std::to_string(numbers.back()) : "";
}

v1::ListJobsResponse Listings::jobs(const std::string& page_token) {
  v1::ListJobsResponse page;
  std::vector<JobNumber> numbers;
  page.set_next_page_token(for_page_of_jobs(page_token, [&](JobNumber number) { numbers.push_back(number); }));
  for (v1::JobStatus& status : statuses_.of_each(numbers)) *page.add_jobs() = std::move(status);
  return page;
}

std::vector<v1::JobStatus> Listings::running_jobs() {
  std::set<JobNumber> running;
  for (const auto& [task, lease] : leases_.all()) running.insert(lease.job);
  std::vector<v1::JobStatus> statuses;
  std::set<std::string> scans;
  for (const JobNumber number : running) {
    const v1::JobStatus& status = statuses.emplace_back(statuses_.of(number));
    if (!status.scan().empty()) scans.insert(status.scan());
  }
  for (const std::string& id : scans) statuses.push_back(statuses_.of(jobs_.with_id(id)));
  return statuses;
}

v1::ListEnsemblesResponse Listings::ensembles(const v1::ListEnsemblesRequest& request, const Caller& caller) {
  v1::ListEnsemblesResponse page;
  const auto add = [&](JobNumber number) {
    const v1::Job job = store_.job_for_tasks(number);
    if (request.only().empty() && !(job.has_generate() && job.generate().keep())) return;
    v1::Ensemble& ensemble = *page.add_ensembles();
    *ensemble.mutable_status() = statuses_.of(number);
    *ensemble.mutable_generate() = job.generate();
    ensemble.set_stored(store_.stored_configurations(number));
  };
  if (request.only().empty()) {
    page.set_next_page_token(for_page_of_jobs(request.page_token(), add));
  } else {
    add(jobs_.find_ensemble(request.only(), caller));
  }
  return page;
}

// A page token is the index of a row, a dot, and the number of the event at which that row continues.
v1::ListResultsResponse Listings::results(const v1::ListResultsRequest& request, const Caller& caller) {
  constexpr std::size_t kEnoughBytes = std::size_t{1} << 20;
  const std::vector<JobNumber> parts = jobs_.parts_of(jobs_.find(request.id(), caller));
  const std::string& token = request.page_token();
  const std::size_t dot = std::min(token.find('.'), token.size());
  std::optional<std::int64_t> event = number_in_token(token.substr(std::min(dot + 1, token.size())));
  const std::size_t first = number_in_token(token.substr(0, dot)).value_or(0);
  if (first >= parts.size()) throw Refusal(Code::kInvalidArgument, "the page token is not one of this job's");
  v1::ListResultsResponse page;
  std::size_t bytes = 0;
  for (std::size_t row = first; row < parts.size() && page.next_page_token().empty(); ++row) {
    v1::ListResultsResponse part = store_.results_from(parts[row], std::exchange(event, std::nullopt));
    bytes += part.ByteSizeLong();
    for (v1::ConfigurationResult& result : *part.mutable_configurations()) {
      *page.add_configurations() = std::move(result);
      page.add_rows(row);
    }
    if (!part.next_page_token().empty()) {
      page.set_next_page_token(fmt::format("{}.{}", row, part.next_page_token()));
    } else if (bytes > kEnoughBytes && row + 1 < parts.size()) {
      page.set_next_page_token(fmt::format("{}.", row + 1));
    }
  }
  if (page.next_page_token().empty()) page.set_revision(statuses_.of(jobs_.find(request.id(), caller)).revision());
  return page;
}

v1::ListPoolsResponse Listings::pools() {
  v1::ListPoolsResponse response;
  for (const v1::Pool& pool : pools_.connected()) {
    v1::PoolStatus& status = *response.add_pools();
    *status.mutable_pool() = pool;
    status.set_group_ranks(pools_.group_ranks(pool.id()));
    std::vector<std::string> group_jobs(status.group_ranks() == 0 ? 0 : pool.ranks() / status.group_ranks());
    for (const TaskId task : leases_.tasks_held_by(pool.id())) {
      const LeaseState& lease = leases_.at(task);
      const std::string& job = jobs_.at(lease.job).id;
      if (status.job_id().empty()) status.set_job_id(job);
      if (lease.group && *lease.group < group_jobs.size()) group_jobs[*lease.group] = job;
    }
    status.mutable_group_jobs()->Add(group_jobs.begin(), group_jobs.end());
  }
  response.set_local_pool_failure(pools_.local_failure());
  response.set_disk_failure(disk_.warning());
  response.set_held_back(pools_.why_held_back());
  return response;
}

}  // namespace quarry::server
