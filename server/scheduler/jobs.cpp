// The coordinator as clients see it.
#include <boost/scope_exit.hpp>
#include <fmt/format.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "server/refusal.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {
namespace {

constexpr int kJobsPerPage = 200;

std::optional<std::int64_t> number_in(const std::string& page_token) {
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

v1::GetJobResponse Coordinator::get_job(const std::string& id, const Caller& caller) {
  const Lock lock(mutex_);
  const JobNumber number = job_called(id, caller);
  v1::GetJobResponse response;
  *response.mutable_status() = status_of(number);
  *response.mutable_job() = store_.job(number);
  for (const JobNumber part : store_.rows_of(number)) {
    v1::ScanRow& row = *response.add_scan();
    row.set_set(store_.set_of(part));
    *row.mutable_job() = store_.job(part);
    *row.mutable_status() = status_of(part);
  }
  return response;
}

std::string Coordinator::for_page_of_jobs(const std::string& page_token, const std::function<void(JobNumber)>& visit) {
  const JobNumber before = number_in(page_token).value_or(std::numeric_limits<JobNumber>::max());
  std::vector<JobNumber> numbers = store_.jobs_before(before, kJobsPerPage + 1);
  const bool has_more = numbers.size() > kJobsPerPage;
  if (has_more) numbers.pop_back();
  for (const JobNumber number : numbers) visit(number);
  return has_more ? std::to_string(numbers.back()) : "";
}

v1::ListJobsResponse Coordinator::list_jobs(const std::string& page_token) {
  const Lock lock(mutex_);
  v1::ListJobsResponse page;
  page.set_next_page_token(
      for_page_of_jobs(page_token, [&](JobNumber number) { *page.add_jobs() = status_of(number); }));
  return page;
}

void Coordinator::watch(const v1::WatchJobRequest& request, const Sender& send, const Abandoned& abandoned,
                        const Caller& caller) {
  Lock lock(mutex_);
  const JobNumber number = job_called(request.id(), caller);
  if (watchers_ >= limits_.watchers) {
    throw Refusal(Code::kResourceExhausted,
                  fmt::format("the coordinator has {} watchers, which is the limit", watchers_));
  }
  ++watchers_;
  BOOST_SCOPE_EXIT_ALL(&) {
    if (!lock) lock.lock();
    --watchers_;
    if (closed_) status_changed_.notify_all();
  };
  const std::uint64_t revision = request.has_revision() ? request.revision() : status_of(number).revision();
  if (store_.rows_of(number).empty()) return watch_job(number, request.after(), revision, send, abandoned, lock);
  watch_scan(number, {request.after_rows().begin(), request.after_rows().end()}, revision, send, abandoned, lock);
}

void Coordinator::require_revision(const v1::JobStatus& status, std::uint64_t revision) {
  if (status.revision() == revision) return;
  throw Refusal(Code::kAborted, fmt::format("job {} has been extended, and goes on; follow it again", status.id()));
}

void Coordinator::require_events(const v1::JobStatus& status, std::uint64_t seen) {
  if (seen <= status.last_event()) return;
  throw Refusal(Code::kOutOfRange, fmt::format("job {} has {} events, not {}", status.id(), status.last_event(), seen));
}

void Coordinator::watch_job(JobNumber number, std::uint64_t seen, std::uint64_t revision, const Sender& send,
                            const Abandoned& abandoned, Lock& lock) {
  v1::JobStatus sent;
  while (!abandoned()) {
    const v1::JobStatus status = status_of(number);
    const std::uint64_t last_event = status.last_event();
    require_revision(status, revision);
    require_events(status, seen);
    if (seen == last_event && google::protobuf::util::MessageDifferencer::Equals(status, sent)) {
      wait(status_changed_, lock, timing_.lease);
      continue;
    }
    v1::WatchJobResponse reply = store_.events_after(number, seen);
    seen = reply.events().empty() ? last_event : reply.events().rbegin()->number();
    if (seen == last_event) *reply.mutable_status() = sent = status;

    // A slow reader must hold up nobody else.
    lock.unlock();
    if (!send(reply) || has_ended(reply.status())) return;
    lock.lock();
  }
}

// A page token is the place of a row, a dot, and the event from which that row goes on.
v1::ListResultsResponse Coordinator::list_results(const v1::ListResultsRequest& request, const Caller& caller) {
  constexpr std::size_t kEnoughBytes = std::size_t{1} << 20;
  const Lock lock(mutex_);
  const std::vector<JobNumber> parts = parts_of(job_called(request.id(), caller));
  const std::string& token = request.page_token();
  const std::size_t dot = std::min(token.find('.'), token.size());
  std::optional<std::int64_t> event = number_in(token.substr(std::min(dot + 1, token.size())));
  const std::size_t first = number_in(token.substr(0, dot)).value_or(0);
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
  if (page.next_page_token().empty()) page.set_revision(status_of(job_called(request.id(), caller)).revision());
  return page;
}

std::vector<JobNumber> Coordinator::jobs_called(const std::string& id_or_name, const Caller& caller) {
  if (const std::optional<JobNumber> number = store_.job_with_id(id_or_name)) return {*number};
  std::vector<JobNumber> own = store_.jobs_named(caller.name, id_or_name);
  const std::size_t slash = id_or_name.find('/');
  if (!own.empty() || slash == std::string::npos) return own;
  return store_.jobs_named(id_or_name.substr(0, slash), id_or_name.substr(slash + 1));
}

JobNumber Coordinator::only_job(const std::vector<JobNumber>& numbers, const std::string& name) {
  if (numbers.size() == 1) return numbers.front();
  throw Refusal(Code::kInvalidArgument, fmt::format("{} jobs are named {:?}; give an id, such as {} for the newest",
                                                    numbers.size(), name, live(std::ranges::max(numbers)).id));
}

JobNumber Coordinator::job_called(const std::string& id_or_name, const Caller& caller) {
  const std::vector<JobNumber> numbers = jobs_called(id_or_name, caller);
  if (!numbers.empty()) return only_job(numbers, id_or_name);
  throw Refusal(Code::kNotFound, fmt::format("there is no job {:?}; another user's name is USER/NAME", id_or_name));
}

JobNumber Coordinator::job_number(const std::string& id) {
  const std::optional<JobNumber> number = store_.job_with_id(id);
  if (!number) throw Refusal(Code::kNotFound, fmt::format("there is no job {:?}", id));
  return *number;
}

v1::JobStatus Coordinator::status_of(JobNumber number) {
  if (const auto rows = store_.rows_of(number); !rows.empty()) return status_of_scan(number, statuses_of(rows));
  v1::JobStatus status = store_.status(number);
  if (status.state() == v1::JobStatus::STATE_QUEUED) status.set_activity(why_waiting(number));
  if (const auto found = jobs_.find(number); found != jobs_.end()) status.set_commits(found->second.commits);
  if (!has_ended(status)) status.set_warning(disk_failure());
  for (const auto& [task, lease] : leases_) {
    if (lease.job != number) continue;
    if (status.activity().empty()) status.set_activity(lease.activity);
    if (status.warning().empty()) status.set_warning(lease.warning);
    if (status.updates_total() > 0 && lease.reported_update > lease.committed_update) {
      status.set_updates_done(status.updates_done() + lease.reported_update - lease.committed_update);
    }
  }
  return status;
}

}  // namespace quarry::server
