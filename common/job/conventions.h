#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

/// Fills in the steps' defaults that depend on the chain which made the configurations, such as asqtad's u0. The job
/// must have its group. Throws BadInput if the chain leaves a default ambiguous.
void follow_chain(v1::Job& job, const v1::Generate& chain);

}  // namespace quarry
