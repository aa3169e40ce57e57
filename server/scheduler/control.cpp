// What an owner may do to a job.
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/job/admission.h"
#include "common/job/bad_input.h"
#include "common/job/defaults.h"
#include "server/refusal.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {

JobNumber Coordinator::job_to_change(const std::string& id, const Caller& caller) {
  const JobNumber number = job_called(id, caller);
  const std::string& owner = live(number).owner;
  if (caller.role == v1::Token::ROLE_ADMIN || caller.name == owner) return number;
  throw Refusal(Code::kPermissionDenied, fmt::format("job {} belongs to {}", id, owner));
}

v1::JobStatus Coordinator::change(JobNumber number, const std::function<void(JobNumber)>& changes) {
  const std::vector<JobNumber> parts = parts_of(number);
  store_.transaction([&] { std::ranges::for_each(parts, changes); });
  for (const JobNumber part : parts) enqueue_afresh(part);
  return status_of(number);
}

v1::JobStatus Coordinator::cancel(const std::string& id, const Caller& caller) {
  const Lock lock(mutex_);
  const JobNumber number = job_to_change(id, caller);
  // A job must have ended before it can be deleted.
  blobs_.reserve().lend_to([&] {
    change(number, [&](JobNumber part) {
      for (const TaskState state : {TaskState::kQueued, TaskState::kLeased, TaskState::kWaiting}) {
        store_.move_tasks(part, state, TaskState::kCancelled);
      }
    });
  });
  const std::vector<JobNumber> parts = parts_of(number);
  std::erase_if(leases_, [&](const auto& entry) { return std::ranges::binary_search(parts, entry.second.job); });
  return status_of(number);
}

v1::JobStatus Coordinator::set_paused(const std::string& id, bool paused, const Caller& caller) {
  const Lock lock(mutex_);
  return change(job_to_change(id, caller), [&](JobNumber part) {
    if (!has_ended(store_.status(part))) store_.set_paused(part, paused);
  });
}

void Coordinator::queue_again(JobNumber number) {
  for (const TaskState state : {TaskState::kCancelled, TaskState::kLostWorkers, TaskState::kFailed}) {
    store_.move_tasks(number, state, TaskState::kQueued);
  }
  store_.forget_failed_tasks(number);
  feed(number);
}

v1::JobStatus Coordinator::retry(const std::string& id, const Caller& caller) {
  const Lock lock(mutex_);
  return change(job_to_change(id, caller), [&](JobNumber part) {
    store_.set_paused(part, false);
    queue_again(part);
  });
}

v1::JobStatus Coordinator::extend(const std::string& id, std::int64_t configurations, const Caller& caller) {
  const Lock lock(mutex_);
  return change(job_to_change(id, caller), [&](JobNumber part) {
    v1::Job job = store_.job(part);
    const std::int64_t before = job.generate().configurations();
    if (!job.has_generate()) {
      throw Refusal(Code::kInvalidArgument,
                    fmt::format("job {} generates nothing, so it cannot be extended", live(part).id));
    }
    if (configurations < before) {
      throw Refusal(Code::kInvalidArgument,
                    fmt::format("job {} has {} configurations already; give the new total", live(part).id, before));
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
  });
}

v1::JobStatus Coordinator::delete_job(const std::string& id, const Caller& caller) {
  const Lock lock(mutex_);
  const JobNumber number = job_to_change(id, caller);
  v1::JobStatus status = status_of(number);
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
      throw Refusal(Code::kFailedPrecondition,
                    fmt::format("job {} waits for configurations of job {}; cancel it first", live(*dependent).id, id));
    }
  }
  blobs_.reserve().lend_to([&] {
    store_.transaction([&] {
      for (const JobNumber part : all) store_.delete_job(part);
    });
  });
  for (const JobNumber part : all) jobs_.erase(part);
  spdlog::info("job {} is deleted by {}", id, caller.name);
  return status;
}

}  // namespace quarry::server
