// Solves (2m + D) x = b for staggered quarks. The true residual in double precision, with whole links, decides.
// Collective.
#pragma once

#include "kernels/solver/precision.h"
#include "kernels/solver/staggered_operator.h"

namespace quarry {

struct EvenOdd {
  Field even, odd;

  static EvenOdd of(const Hop& hop, int sources) {
    return {hop.quark_field(Sites::even, sources), hop.quark_field(Sites::odd, sources)};
  }
};

/// Re x† y for each source.
Numbers real_dot(const EvenOdd& x, const EvenOdd& y);

struct SolverSettings {
  /// Of |b - M x| / |b|.
  double tolerance = 1e-10;
  /// For one source, over all masses.
  int max_iterations = 100000;
  SolverPrecision precision{};
  /// Of the root of the mean over sites of |b - M x|^2 / |x|^2, which sees the tail of a heavy quark.
  std::optional<double> heavy_quark_tolerance{};
};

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
                                  const SolverSettings& settings, const Pulse& pulse);

}  // namespace quarry
