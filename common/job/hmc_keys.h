#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

/// Chooses HMC for a chain that needs it, and completes its keys, its sea and the one-loop action. `given` is the
/// chain before any default. Throws BadInput.
void fill_hmc(v1::Job& job, const v1::Generate& given);

}  // namespace quarry
