#include "server/scheduler/jobs/job_control.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/job/admission.h"
#include "common/job/bad_input.h"
#include "common/job/defaults.h"
#include "common/job/status.h"
#include "server/refusal.h"

namespace quarry::server {

void JobControl::change_parts(JobNumber number, const std::function<void(JobNumber)>& change) {
  const std::vector<JobNumber> parts = jobs_.parts_of(number);
  store_.transaction([&] { std::ranges::for_each(parts, change); });
  for (const JobNumber part : parts) queue_.reload(part);
}

v1::JobStatus JobControl::cancel(const std::string& id, const Caller& caller) {
  const JobNumber number = jobs_.find_to_change(id, caller);
  // Cancelling must work on a full disk, because only a job that has ended can be deleted.
  reserve_.lend_to([&] {
    change_parts(number, [&](JobNumber part) {
      for (const TaskState state : {TaskState::kQueued, TaskState::kLeased, TaskState::kWaiting}) {
        store_.move_tasks(part, state, TaskState::kCancelled);
      }
    });
  });
  leases_.remove_revoked();
  return statuses_.of(number);
}

v1::JobStatus JobControl::set_paused(const std::string& id, bool paused, const Caller& caller) {
  const JobNumber number = jobs_.find_to_change(id, caller);
  change_parts(number, [&](JobNumber part) {
    if (!has_ended(store_.status(part))) store_.set_paused(part, paused);
  });
  return statuses_.of(number);
}

v1::JobStatus JobControl::retry(const std::string& id, const Caller& caller) {
  const JobNumber number = jobs_.find_to_change(id, caller);
  change_parts(number, [&](JobNumber part) {
    store_.set_paused(part, false);
    planner_.retry_tasks(part);
  });
  return statuses_.of(number);
}

v1::JobStatus JobControl::extend(const std::string& id, std::int64_t configurations, const Caller& caller) {
  const JobNumber number = jobs_.find_to_change(id, caller);
  change_parts(number, [&](JobNumber part) { extend_part(part, configurations); });
  return statuses_.of(number);
}

void JobControl::extend_part(JobNumber part, std::int64_t configurations) {
  v1::Job job = store_.job(part);
  const std::int64_t before = job.generate().configurations();
  if (!job.has_generate()) {
    throw Refusal(Code::kInvalidArgument,
                  fmt::format("job {} generates nothing, so it cannot be extended", jobs_.at(part).id));
  }
  if (configurations < before) {
    throw Refusal(Code::kInvalidArgument,
                  fmt::format("job {} has {} configurations already; give the new total", jobs_.at(part).id, before));
  }
  if (configurations == before) return;
  job.mutable_generate()->set_configurations(configurations);
  try {
    require_thermalisation(with_defaults(job).generate());
  } catch (const BadInput& error) {
    throw Refusal(Code::kInvalidArgument, error.what());
  }
  store_.define_job(part, job);
  store_.requeue_finished_chains(part);
}

v1::JobStatus JobControl::remove(const std::string& id, const Caller& caller) {
  const JobNumber number = jobs_.find_to_change(id, caller);
  v1::JobStatus status = statuses_.of(number);
  if (!has_ended(status))
    throw Refusal(Code::kFailedPrecondition, fmt::format("job {} has not ended; cancel it first", id));
  if (!status.scan().empty()) {
    throw Refusal(Code::kFailedPrecondition,
                  fmt::format("job {} is a row of the scan {}, which is deleted as a whole", id, status.scan()));
  }
  std::vector<JobNumber> all = store_.rows_of(number);
  all.push_back(number);
  for (const JobNumber part : all) {
    if (const auto dependent = store_.job_waiting_for(part)) {
      throw Refusal(Code::kFailedPrecondition, fmt::format("job {} waits for configurations of job {}; cancel it first",
                                                           jobs_.at(*dependent).id, id));
    }
  }
  reserve_.lend_to([&] {
    store_.transaction([&] {
      for (const JobNumber part : all) store_.delete_job(part);
    });
  });
  for (const JobNumber part : all) jobs_.invalidate(part);
  spdlog::info("job {} is deleted by {}", id, caller.name);
  return status;
}

}  // namespace quarry::server
