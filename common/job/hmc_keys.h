#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

/// Chooses HMC for a chain that needs it, and fills in and checks the keys of HMC, the sea quarks and the one-loop
/// action. `given` is the chain as the user wrote it. Throws BadInput.
void fill_hmc(v1::Job& job, const v1::Generate& given);

}  // namespace quarry
