// What a submission asks for.
#pragma once

#include "quarry/v1/jobs.pb.h"
#include "server/store/store.h"

namespace quarry::server {

/// A configuration that a job is to read.
struct Selected {
  std::uint32_t stream = 0;
  std::uint64_t index = 0;
  /// Empty if a job of the coordinator makes it.
  std::string file{};
  /// If it lies in the folder of a run.
  std::optional<v1::FileTask> work{};
};

struct Submission {
  /// Completed.
  v1::Job job;
  /// Only those that the job reads.
  Files files;
  /// Of a scan's row.
  std::string set{};
  /// Empty for a job that generates.
  std::vector<Selected> selection{};
};

/// A scan's rows, or else the one job. `resolve` is called for an input that names an ensemble of the
/// coordinator. Throws Refusal.
std::vector<Submission> validated(const v1::SubmitJobRequest& request, const std::function<void(v1::Job&)>& resolve);

}  // namespace quarry::server
