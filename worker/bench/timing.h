// How a kernel is timed. Collective.
#pragma once

#include <mpi.h>

#include <functional>

#include "kernels/field/errors.h"

namespace quarry::bench {

/// Returns the time of one call of `work` on the slowest rank, from the best of several rounds of about 20 ms.
double best_seconds(MPI_Comm ranks, const std::function<void()>& work);

/// Returns the time of one iteration of an algorithm that calls `progress`, without its set-up.
double iteration_seconds(MPI_Comm ranks, const std::function<void(const Progress&)>& algorithm);

}  // namespace quarry::bench
