#pragma once

#include <string>

#include "quarry/v1/job.pb.h"

namespace quarry {

/// The job as a job file. Reading it back gives the same job, with every real exact.
std::string to_toml(const v1::Job& job);

}  // namespace quarry
