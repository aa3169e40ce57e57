// Divides the sources of an inversion among groups of ranks. Collective over all groups.
#pragma once

#include "kernels/field/rank_groups.h"
#include "kernels/measure/propagator.h"

namespace quarry {

/// Calls invert() for these sources, on the lattice of this rank's group.
using SourceSolver = std::function<InversionReport(std::vector<QuarkSource>, const PropagatorSink&, const Progress&)>;

/// `receive` gets the same propagators as from invert(), in the same order and on the whole lattice. Each group takes
/// up to `at_once` sources in a round.
InversionReport invert_in_groups(const RankGroups& groups, const Inversion& inversion, int at_once,
                                 const SourceSolver& solve, const PropagatorSink& receive, const Progress& progress);

}  // namespace quarry
