// How a submission becomes jobs and tasks.
#include <boost/scope_exit.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "common/job/ensemble.h"
#include "common/job/facts.h"
#include "common/rpc/sha256.h"
#include "server/refusal.h"
#include "server/scheduler/coordinator.h"
#include "server/scheduler/differences.h"

namespace quarry::server {

v1::JobStatus Coordinator::submit(const v1::SubmitJobRequest& request, const Caller& caller) {
  const std::vector<Submission> parts = validated(request, [&](v1::Job& job) {
    const Lock lock(mutex_);
    const JobNumber source = ensemble_named(job.input().ensemble(), caller);
    resolve_ensemble(job, live(source).id, live(source).job.generate());
  });
  const Lock lock(mutex_);
  if (!request.extends().empty()) return resubmit(job_to_change(request.extends(), caller), request, parts);
  if (const std::optional<JobNumber> earlier = store_.job_with_request(request.request_id())) {
    return resubmit(job_to_change(live(*earlier).id, caller), request, parts);
  }
  v1::JobStatus status = status_of(admit(request.request_id(), parts, caller.name, [&] {
    return request.scan().empty() ? 0 : store_.add_scan(request.request_id(), request.job().name(), caller.name);
  }));
  spdlog::info("job {} {:?} is submitted by {}", status.id(), status.name(), caller.name);
  return status;
}

v1::JobStatus Coordinator::resubmit(JobNumber number, const v1::SubmitJobRequest& request,
                                    const std::vector<Submission>& parts) {
  const bool may_grow = request.resume() || !request.extends().empty();
  const std::size_t rows = store_.rows_of(number).size();
  const bool appends = may_grow && rows > 0 && parts.size() > rows;
  if (std::cmp_not_equal(request.scan_size(), rows) && !appends) {
    throw Refusal(Code::kAlreadyExists,
                  fmt::format("the job differs from the one submitted before in scan, which had {} rows", rows));
  }
  const std::vector<JobNumber> known = parts_of(number);
  if (!may_grow) {
    for (std::size_t i = 0; i < known.size(); ++i)
      require_same(parts[i], {store_.job(known[i]), store_.files(known[i])});
    return status_of(number);
  }

  // What was read of them within the transaction is void if that fails.
  BOOST_SCOPE_EXIT_ALL(&) {
    for (const JobNumber part : known) enqueue_afresh(part);
  };
  admit({}, std::span(parts).subspan(known.size()), std::string(live(number).owner), [&] {
    for (std::size_t i = 0; i < known.size(); ++i) {
      grow(known[i], parts[i]);
      if (rows > 0) store_.make_row(known[i], number, parts[i].set);
      queue_again(known[i]);
    }
    return number;
  });
  for (const Submission& part : std::span(parts).first(known.size())) {
    for (const auto& [name, blob] : part.files) blobs_.claim(blob);
  }
  forget_revoked_leases();
  return status_of(number);
}

JobNumber Coordinator::admit(const std::string& request_id, std::span<const Submission> parts, const std::string& owner,
                             const std::function<JobNumber()>& first) {
  if (!parts.empty()) require_room(owner, parts.size());
  for (const Submission& part : parts) {
    for (const auto& [name, blob] : part.files) require_blob(blob, fmt::format("the file {:?}", name));
  }
  JobNumber scan = 0;
  std::vector<JobNumber> added;
  try {
    store_.transaction([&] {
      scan = first();
      for (const Submission& part : parts) {
        added.push_back(store_.add_job(scan == 0 ? request_id : random_hex(16), part.job, part.files, owner));
        if (scan != 0) store_.make_row(added.back(), scan, part.set);
        add_tasks(added.back(), part);
      }
    });
  } catch (...) {
    // Their numbers will be given again.
    for (const JobNumber number : added) jobs_.erase(number);
    throw;
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const auto& [name, blob] : parts[i].files) blobs_.claim(blob);
    enqueue(added[i]);
  }
  return scan == 0 ? added.front() : scan;
}

void Coordinator::require_room(const std::string& owner, std::size_t jobs) {
  const auto has_room = [&] { return std::cmp_less_equal(queue_.jobs_of(owner) + jobs, limits_.queued_jobs); };
  if (has_room()) return;
  queue_.offer({}, [&](JobNumber job) {
    return store_.tasks_in(job, TaskState::kQueued, 1).empty() ? FairQueue::Verdict::kEmpty
                                                               : FairQueue::Verdict::kPassed;
  });
  if (has_room()) return;
  throw Refusal(Code::kResourceExhausted,
                fmt::format("{} has {} jobs in the queue, and {} more would pass the limit of {}", owner,
                            queue_.jobs_of(owner), jobs, limits_.queued_jobs));
}

void Coordinator::add_tasks(JobNumber number, const Submission& submission) {
  const v1::Job& job = submission.job;
  if (job.has_generate()) {
    for (int stream = 0; stream < job.generate().streams(); ++stream) {
      store_.add_task(number, stream, job.generate().start_file());
    }
    return;
  }
  for (const Selected& selected : submission.selection) add_task(number, job, selected);
  store_.count_a_configuration_for_each_task(number);
  feed(number);
}

void Coordinator::add_task(JobNumber number, const v1::Job& job, const Selected& selected) {
  if (selected.file.empty()) {
    store_.add_waiting_task(number, job_number(job.input().ensemble()), selected.stream, selected.index);
    return;
  }
  const TaskId id = store_.add_task(number, selected.index, selected.file, selected.stream);
  if (!selected.work) return;
  TaskRecord task = store_.task(id).value();
  task.work = *selected.work;
  store_.save(task);
}

}  // namespace quarry::server
