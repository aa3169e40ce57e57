#include "server/scheduler/jobs/job_statuses.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/job/scan.h"
#include "common/job/status.h"

namespace quarry::server {
namespace {

/// A scan is in the first of these states that any of its rows is in.
constexpr std::array kPrecedence{v1::JobStatus::STATE_RUNNING, v1::JobStatus::STATE_QUEUED,
                                 v1::JobStatus::STATE_PAUSED,  v1::JobStatus::STATE_CANCELLED,
                                 v1::JobStatus::STATE_FAILED,  v1::JobStatus::STATE_SUCCEEDED};

}  // namespace

v1::JobStatus JobStatuses::of(JobNumber number) {
  Reasons reasons;
  return build(number, reasons);
}

v1::JobStatus JobStatuses::build(JobNumber number, Reasons& reasons) {
  if (const auto rows = store_.rows_of(number); !rows.empty()) return of_scan(number, of_each(rows));
  v1::JobStatus status = store_.status(number);
  if (status.state() == v1::JobStatus::STATE_QUEUED) status.set_activity(why_waiting(number, reasons));
  status.set_commits(jobs_.commits(number));
  if (!has_ended(status)) status.set_warning(disk_.warning());
  for (const auto& [task, lease] : leases_.all()) {
    if (lease.job != number) continue;
    if (status.activity().empty()) status.set_activity(lease.activity);
    if (status.warning().empty()) status.set_warning(lease.warning);
    if (status.updates_total() > 0 && lease.reported_update > lease.committed_update) {
      status.set_updates_done(status.updates_done() + lease.reported_update - lease.committed_update);
    }
  }
  return status;
}

std::vector<v1::JobStatus> JobStatuses::of_each(const std::vector<JobNumber>& numbers) {
  Reasons reasons;
  std::vector<v1::JobStatus> statuses(numbers.size());
  std::ranges::transform(numbers, statuses.begin(), [&](JobNumber number) { return build(number, reasons); });
  return statuses;
}

v1::JobStatus JobStatuses::of_scan(JobNumber scan, const std::vector<v1::JobStatus>& rows) {
  v1::JobStatus sum = store_.status(scan);
  sum.set_rows(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const v1::JobStatus& row = rows[i];
    sum.set_configurations_done(sum.configurations_done() + row.configurations_done());
    sum.set_configurations_total(sum.configurations_total() + row.configurations_total());
    sum.set_revision(sum.revision() + row.revision());
    sum.set_commits(sum.commits() + row.commits());
    sum.set_updates_done(sum.updates_done() + row.updates_done());
    sum.set_updates_total(sum.updates_total() + row.updates_total());
    if (sum.warning().empty()) sum.set_warning(in_row(i, row.warning()));
    if (row.has_failure() && !sum.has_failure()) {
      *sum.mutable_failure() = row.failure();
      sum.mutable_failure()->set_message(in_row(i, row.failure().message()));
    }
  }
  const auto foremost = std::ranges::min_element(
      rows, {}, [](const v1::JobStatus& row) { return std::ranges::find(kPrecedence, row.state()); });
  sum.set_state(foremost->state());
  sum.set_activity(in_row(foremost - rows.begin(), foremost->activity()));
  return sum;
}

std::string JobStatuses::why_waiting(JobNumber number, Reasons& reasons) {
  if (!store_.has_queued_task(number)) {
    const std::string& id = jobs_.at(number).job.input().ensemble();
    const std::optional<JobNumber> source = store_.job_with_id(id);
    if (!source) return fmt::format("its ensemble, job {}, was deleted; cancel it", id);
    return fmt::format(
        "waiting for configurations of job {}{}", id,
        has_ended(store_.status(*source)) ? ", which ended early; retry that job, or cancel this one" : "");
  }
  const JobInfo& job = jobs_.at(number);
  std::string& reason = reasons[{jobs_.needs(number), job.least_time}];
  if (reason.empty()) reason = why_no_pool(job);
  return reason;
}

std::string JobStatuses::why_no_pool(const JobInfo& job) const {
  std::optional<std::string> reason;
  for (const v1::Pool& pool : pools_.connected()) {
    reason = why_cannot_run(job, pool);
    if (!reason) return "waiting for a free pool";
  }
  if (!reason && !pools_.local_failure().empty())
    reason = fmt::format("the local pool cannot start: {}", pools_.local_failure());
  const std::string held = pools_.why_held_back(job.job.resources().pool());
  return reason.value_or("waiting for a pool") + (held.empty() ? "" : "; " + held);
}

}  // namespace quarry::server
