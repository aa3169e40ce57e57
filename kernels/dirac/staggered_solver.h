// Solves (2m + D) x = b for staggered quarks, for one mass or several. Collective.
#pragma once

#include <vector>

#include "kernels/dirac/solver_settings.h"
#include "kernels/dirac/staggered_operator.h"

namespace quarry {

struct StaggeredSolution {
  /// The solution for each mass.
  std::vector<Field> x;
  /// The iterations of each right-hand side, summed over the masses.
  std::vector<int> iterations;
  /// The worst residuals of all right-hand sides and masses. The heavy-quark residual is 0 unless it has a tolerance.
  double residual = 0;
  double heavy_quark_residual = 0;
};

/// `b` is on all sites. Several masses are solved by multi-shift CG, and each is then refined on its own. If `d` has
/// low modes, each is deflated instead. Throws NumericalError unless every solution reaches the tolerance.
StaggeredSolution solve_staggered(StaggeredFermion& d, const std::vector<double>& masses, const Field& b,
                                  const SolverSettings& settings, const Progress& progress);

}  // namespace quarry
