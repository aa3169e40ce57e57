// Estimates how long a job with defaults takes, to about a factor of three. Solver iterations are the main unknown.
#pragma once

#include "quarry/v1/job.pb.h"
#include "quarry/v1/pool.pb.h"

namespace quarry {

double estimated_cpu_seconds(const v1::Job& job, int cores);
/// The time on one H100.
double estimated_gpu_seconds(const v1::Job& job);
/// The time on the pool of one update and the steps on one configuration, after which a task can always commit.
double estimated_seconds_to_commit(const v1::Job& job, const v1::Pool& pool);

}  // namespace quarry
