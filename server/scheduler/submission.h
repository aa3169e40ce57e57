// What a submission asks for, and how it compares with an earlier one. Each function throws Refusal.
#pragma once

#include "quarry/v1/jobs.pb.h"
#include "server/store/store.h"

namespace quarry::server {

struct Submission {
  /// Completed.
  v1::Job job;
  /// Only those that the job reads.
  Files files;
  /// Of a scan's row.
  std::string set{};
};

/// A scan's rows, or else the one job. `resolve` is called for an input that names an ensemble.
std::vector<Submission> validated(const v1::SubmitJobRequest& request, const std::function<void(v1::Job&)>& resolve);

/// Whether `next` has more configurations, which `may_grow` must allow. Any other difference is refused.
bool extends(const Submission& next, const Submission& earlier, bool may_grow);

}  // namespace quarry::server
