// Defaults and validation of the keys of each kind of step.
#pragma once

#include <string>

#include "quarry/v1/job.pb.h"

namespace quarry {

/// The step has had its rules applied, and `given` is what it was before that. The job's source of configurations is
/// complete. Throws BadInput.
void complete_step(v1::Step& step, const v1::Step& given, const v1::Job& job, const std::string& key);

}  // namespace quarry
