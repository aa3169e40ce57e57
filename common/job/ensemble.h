#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

/// Makes a job select exactly the stored configurations that it asks for, of the job `id` with these chains, and
/// follow their conventions. Doing so twice changes nothing. Throws BadInput.
void resolve_ensemble(v1::Job& job, const std::string& id, const v1::Generate& source);

}  // namespace quarry
