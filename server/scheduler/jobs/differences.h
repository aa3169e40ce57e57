// Compares a submission with an earlier one of the same job. Each function throws a Refusal that names the keys.
#pragma once

#include "server/scheduler/jobs/submission.h"

namespace quarry::server {

[[noreturn]] void refuse_differences(std::vector<std::string> keys);

void require_same(const Submission& next, const Submission& earlier);

/// `next` may add work to the job, but must not alter any result that it has. `updates` is the number of updates that
/// its furthest chain has done. The configurations that the job reads are not compared.
void require_growth(const Submission& next, Submission earlier, std::uint64_t updates);

}  // namespace quarry::server
