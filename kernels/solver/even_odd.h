// Solves (2m + D) x = b for staggered quarks by CG on the even sites. The true residual in double precision, with whole
// links, decides. Collective.
#pragma once

#include "kernels/solver/solve.h"
#include "kernels/solver/staggered_operator.h"

namespace quarry {

struct StaggeredSystem {
  StaggeredOperator& d;
  /// For each source.
  Numbers masses;
  const EvenOdd& b;
  const SolverSettings& settings;
  /// From forms_to_try.
  std::vector<LinkForm> forms;
};

struct Residuals {
  Numbers usual, heavy_quark;
};

/// Improves the sources of x that are not within the tolerances yet. Throws NumericalError unless all get there.
Residuals solve_even_odd(const StaggeredSystem& system, EvenOdd& x, Effort& effort, const Pulse& pulse);

}  // namespace quarry
