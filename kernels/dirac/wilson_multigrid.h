// Multigrid as a solver for the Schur complement S of Wilson and clover quarks. Collective.
#pragma once

#include <functional>

#include "kernels/dirac/wilson_operator.h"

namespace quarry {

/// The links and vectors of the finest level.
inline LinkFormat cycle_format(const MultigridSettings& settings) {
  return {LinkStorage::float32, kWholeLink, settings.smooths_in_16_bits};
}

/// Returns the preconditioner, from the usual set-up or from one that replaces it after a stall.
using CycleOnDemand = std::function<OperatorPtr(bool has_stalled)>;

/// GCR with the usual cycle, then with the other, and then `robust` on what they leave. A cycle is asked for only when
/// a solve needs it, and is let go afterwards.
SolverPtr multigrid_solver(const WilsonOperators& operators, const CycleOnDemand& cycle, SolverPtr robust);

/// The settings of the set-up that replaces one which has stalled.
MultigridSettings more_thorough(MultigridSettings settings);

/// The cycle for these operators, from a set-up at `setup_mass` or, after a stall, at their own mass. The fermion keeps
/// the set-up for later solves, until they ask for another. It is a function of the links and these arguments alone.
CycleOnDemand cycle_kept_by(WilsonFermion& m, const WilsonOperators& operators, double setup_mass,
                            const MultigridSettings& settings, int batch, const Progress& progress);

}  // namespace quarry
