#pragma once

#include <vector>

#include "quarry/v1/job.pb.h"

namespace quarry {

/// The earlier steps of a job with defaults that this one's result depends on, in order: those that change the links or
/// the photon field, those that find modes, and the inverts that it names. What they depend on is among them.
std::vector<int> dependencies_of(const v1::Job& job, int step);

}  // namespace quarry
