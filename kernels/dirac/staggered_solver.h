// Solves (2m + D) x = b for staggered quarks, for one mass or several. Collective.
#pragma once

#include "kernels/solver/even_odd.h"

namespace quarry {

struct StaggeredSolution {
  /// For each mass.
  std::vector<EvenOdd> x;
  /// For each source, over all masses.
  std::vector<int> iterations;
  /// The worst of all sources and masses.
  double residual = 0;
  /// The same, if it has a tolerance.
  double heavy_quark_residual = 0;
};

/// Several masses are solved by multi-shift, and each is then checked and refined alone. Where `d` has modes, each
/// is deflated alone instead. Throws NumericalError unless every source and mass reaches the tolerance.
StaggeredSolution solve_staggered(StaggeredOperator& d, const std::vector<double>& masses, const EvenOdd& b,
                                  const SolverSettings& settings, const Progress& progress);

}  // namespace quarry
