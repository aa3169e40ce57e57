// How a submission may differ from an earlier one of the same job. Each function throws Refusal, naming the keys.
#pragma once

#include "server/scheduler/jobs/submission.h"

namespace quarry::server {

[[noreturn]] void refuse_differences(std::vector<std::string> keys);

void require_same(const Submission& next, const Submission& earlier);

/// `next` may add to the job, but alter nothing that the job has given. `updates` is how far its furthest chain has
/// come. The configurations that it reads are not compared.
void require_growth(const Submission& next, Submission earlier, std::uint64_t updates);

}  // namespace quarry::server
