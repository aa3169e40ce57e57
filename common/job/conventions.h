#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

/// Fills in the keys whose defaults follow the chain that made the job's configurations: asqtad's u0, and the coupling
/// of a gluon propagator. The job has its group. Throws BadInput where the chain leaves a default in doubt.
void follow_chain(v1::Job& job, const v1::Generate& chain);

}  // namespace quarry
