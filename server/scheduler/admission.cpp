// How a submission becomes jobs and tasks.
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "proto/job/ensemble.h"
#include "proto/job/facts.h"
#include "proto/rpc/sha256.h"
#include "server/refusal.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {

v1::JobStatus Coordinator::submit(const v1::SubmitJobRequest& request, const Caller& caller) {
  const std::vector<Submission> parts = validated(request, [&](v1::Job& job) {
    const Lock lock(mutex_);
    const JobNumber source = ensemble_named(job.input().ensemble());
    resolve_ensemble(job, live(source).id, live(source).job.generate());
  });
  const Lock lock(mutex_);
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
  const std::size_t rows = store_.rows_of(number).size();
  const bool appends = request.resume() && rows > 0 && parts.size() > rows;
  if (std::cmp_not_equal(request.scan_size(), rows) && !appends) {
    throw Refusal(Code::kAlreadyExists,
                  fmt::format("the job differs from the one submitted before in scan, which had {} rows", rows));
  }
  const std::vector<JobNumber> known = parts_of(number);
  std::vector<bool> grows;
  grows.reserve(known.size());
  for (std::size_t i = 0; i < known.size(); ++i) {
    grows.push_back(extends(parts[i], {store_.job(known[i]), store_.files(known[i])}, request.resume()));
  }
  if (!request.resume()) return status_of(number);

  admit({}, std::span(parts).subspan(known.size()), std::string(live(number).owner), [&] {
    for (std::size_t i = 0; i < known.size(); ++i) {
      if (grows[i]) grow(known[i], parts[i].job);
      if (rows > 0) store_.make_row(known[i], number, parts[i].set);
      store_.move_tasks(known[i], TaskState::kCancelled, TaskState::kQueued);
      store_.move_tasks(known[i], TaskState::kLostWorkers, TaskState::kQueued);
      store_.forget_lost_workers(known[i]);
      feed(known[i]);
    }
    return number;
  });
  std::ranges::for_each(known, [&](JobNumber part) { enqueue_afresh(part); });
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
        add_tasks(added.back(), part.job);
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

void Coordinator::add_tasks(JobNumber number, const v1::Job& job) {
  if (job.has_generate()) {
    for (int stream = 0; stream < job.generate().streams(); ++stream) {
      store_.add_task(number, stream, job.generate().start_file());
    }
    return;
  }
  if (job.input().has_ensemble()) {
    const JobNumber source = job_number(job.input().ensemble());
    for (const std::uint64_t index : selected_files(job.input())) {
      for (const int stream : job.input().streams()) store_.add_waiting_task(number, source, stream, index);
    }
    return feed(number);
  }
  for (const std::uint64_t index : selected_files(job.input())) {
    store_.add_task(number, index, job.input().files(static_cast<int>(index)));
  }
}

}  // namespace quarry::server
