#include "server/scheduler/jobs/admission.h"

#include <boost/scope_exit.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "common/job/ensemble.h"
#include "common/rpc/sha256.h"
#include "server/refusal.h"
#include "server/scheduler/jobs/differences.h"
#include "server/store/require_blob.h"

namespace quarry::server {

void Admission::resolve_input(v1::Job& job, const Caller& caller) {
  const JobInfo& source = jobs_.at(jobs_.find_ensemble(job.input().ensemble(), caller));
  resolve_ensemble(job, source.id, source.job.generate());
}

JobNumber Admission::submit(const v1::SubmitJobRequest& request, const std::vector<Submission>& parts,
                            const Caller& caller) {
  if (!request.extends().empty()) return resubmit(jobs_.find_to_change(request.extends(), caller), request, parts);
  if (const std::optional<JobNumber> earlier = store_.job_with_request(request.request_id())) {
    return resubmit(jobs_.find_to_change(jobs_.at(*earlier).id, caller), request, parts);
  }
  const JobNumber number = admit(request.request_id(), parts, caller.name, [&] {
    return request.scan().empty() ? 0 : store_.add_scan(request.request_id(), request.job().name(), caller.name);
  });
  const JobInfo& job = jobs_.at(number);
  spdlog::info("job {} {:?} is submitted by {}", job.id, job.job.name(), caller.name);
  return number;
}

JobNumber Admission::resubmit(JobNumber number, const v1::SubmitJobRequest& request,
                              const std::vector<Submission>& parts) {
  const bool may_grow = request.resume() || !request.extends().empty();
  const std::size_t rows = store_.rows_of(number).size();
  const bool appends = may_grow && rows > 0 && parts.size() > rows;
  if (std::cmp_not_equal(request.scan_size(), rows) && !appends) {
    throw Refusal(Code::kAlreadyExists,
                  fmt::format("the job differs from the one submitted before in scan, which had {} rows", rows));
  }
  const std::vector<JobNumber> stored = jobs_.parts_of(number);
  if (!may_grow) {
    for (std::size_t i = 0; i < stored.size(); ++i)
      require_same(parts[i], {store_.job(stored[i]), store_.files(stored[i])});
    return number;
  }

  // The jobs are reloaded also if the transaction fails, since the catalog may have cached what it rolled back.
  BOOST_SCOPE_EXIT_ALL(&) {
    for (const JobNumber part : stored) queue_.reload(part);
  };
  // The owner is copied, because growing the job invalidates its entry in the catalog.
  admit({}, std::span(parts).subspan(stored.size()), std::string(jobs_.at(number).owner), [&] {
    for (std::size_t i = 0; i < stored.size(); ++i) {
      planner_.grow(stored[i], parts[i]);
      if (rows > 0) store_.make_row(stored[i], number, parts[i].set);
      planner_.retry_tasks(stored[i]);
    }
    return number;
  });
  claim_files(std::span(parts).first(stored.size()));
  leases_.remove_revoked();
  return number;
}

JobNumber Admission::admit(const std::string& request_id, std::span<const Submission> parts, const std::string& owner,
                           const std::function<JobNumber()>& prepare) {
  if (!parts.empty()) queue_.require_room(owner, parts.size());
  for (const Submission& part : parts) require_files(blobs_, part.files);
  JobNumber scan = 0;
  std::vector<JobNumber> added;
  try {
    store_.transaction([&] {
      scan = prepare();
      for (const Submission& part : parts) {
        added.push_back(store_.add_job(scan == 0 ? request_id : random_hex(16), part.job, part.files, owner));
        if (scan != 0) store_.make_row(added.back(), scan, part.set);
        planner_.add_tasks(added.back(), part);
      }
    });
  } catch (...) {
    // After the rollback, other jobs will get these numbers.
    for (const JobNumber number : added) jobs_.invalidate(number);
    throw;
  }
  claim_files(parts);
  for (const JobNumber number : added) queue_.add(number);
  return scan == 0 ? added.front() : scan;
}

void Admission::claim_files(std::span<const Submission> parts) {
  for (const Submission& part : parts) {
    for (const auto& [name, blob] : part.files) blobs_.claim(blob);
  }
}

}  // namespace quarry::server
