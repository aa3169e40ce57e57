#pragma once

#include <vector>

#include "quarry/v1/job.pb.h"

namespace quarry {

/// The indices of the earlier steps that this step's result depends on, in order. They are the steps that make its
/// gauge fields and, for a step with quarks, those that set the photon field, find eigenvectors or make its
/// propagators. The list includes indirect dependencies. The job must have its defaults.
std::vector<int> dependencies_of(const v1::Job& job, int step);

}  // namespace quarry
