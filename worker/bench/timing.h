// How a kernel is timed. Collective.
#pragma once

#include <mpi.h>

#include <functional>

#include "kernels/field/errors.h"

namespace quarry::bench {

/// The best of several rounds of about 20 ms, as the slowest rank saw them.
double best_seconds(MPI_Comm ranks, const std::function<void()>& work);

/// Of one iteration of an algorithm that calls `progress`, without its set-up.
double iteration_seconds(MPI_Comm ranks, const std::function<void(const Progress&)>& algorithm);

}  // namespace quarry::bench
