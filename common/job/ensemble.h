#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

/// Resolves a job's input.ensemble to the job `id`, whose chains are `source`. It narrows the selection to the stored
/// configurations, and fills in the defaults that follow the chains. A second call changes nothing. Throws BadInput.
void resolve_ensemble(v1::Job& job, const std::string& id, const v1::Generate& source);

}  // namespace quarry
