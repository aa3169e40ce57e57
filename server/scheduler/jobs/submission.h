// Validates a SubmitJobRequest, and works out what it asks for. This needs no state.
#pragma once

#include "quarry/v1/jobs.pb.h"
#include "server/store/store.h"

namespace quarry::server {

/// A configuration that a job is to read.
struct Selected {
  std::uint32_t stream = 0;
  std::uint64_t index = 0;
  /// The input file, or empty if a job of this coordinator generates the configuration.
  std::string file{};
  /// The task's work, if the configuration is in the output folder of an earlier run.
  std::optional<v1::FileTask> work{};
};

/// One job, or one row of a scan.
struct Submission {
  /// The job with defaults.
  v1::Job job;
  /// Those of the request's files that this job reads.
  Files files;
  /// For a row of a scan, its ScanRow.set.
  std::string set{};
  /// The configurations that the job reads. It is empty for a job that generates.
  std::vector<Selected> selection{};
};

/// Returns the rows of a scan, or else the one job. `resolve` is called for an input that names an ensemble of the
/// coordinator. Throws Refusal.
std::vector<Submission> validated(const v1::SubmitJobRequest& request, const std::function<void(v1::Job&)>& resolve);

}  // namespace quarry::server
