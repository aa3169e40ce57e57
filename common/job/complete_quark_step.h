#pragma once

#include <string>

#include "quarry/v1/job.pb.h"

namespace quarry {

/// As complete_step, for the steps with quarks. `step` is one of the job's own, and those
/// before it are complete.
void complete_quark_step(v1::Step& step, const v1::Job& job, const std::string& key);

}  // namespace quarry
