// Adds binned sums over ranks, as plain sums of 64-bit integers, which a network's switches and NCCL can reduce too.
#pragma once

#include <mpi.h>

#include <vector>

#include "kernels/device/binned_sum.h"

namespace quarry {

/// Each sum becomes what BinnedSum::add would make of all ranks' sums. Collective.
void add_over_ranks(std::vector<BinnedSum>& sums, MPI_Comm ranks);

}  // namespace quarry
