// Estimates how long a job with defaults takes, to about a factor of three. Solver iterations are the main unknown.
#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

double estimated_cpu_seconds(const v1::Job& job, int cores);
/// The time on one H100.
double estimated_gpu_seconds(const v1::Job& job);

}  // namespace quarry
