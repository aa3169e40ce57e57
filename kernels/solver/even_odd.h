// Solves (2m + D) x = b for staggered quarks by CG on the even sites. The true residual in double precision, with whole
// links, decides. Collective.
#pragma once

#include "kernels/solver/conjugate_gradient.h"
#include "kernels/solver/precision.h"
#include "kernels/solver/staggered_operator.h"

namespace quarry {

struct EvenOdd {
  Field even, odd;

  static EvenOdd of(const Hop& hop, int sources) {
    return {hop.quark_field(Sites::even, sources), hop.quark_field(Sites::odd, sources)};
  }
};

using Half = Field EvenOdd::*;

/// Re x† y for each source.
Numbers real_dot(const EvenOdd& x, const EvenOdd& y);

struct SolverSettings {
  /// Of |b - M x| / |b|.
  double tolerance = 1e-10;
  /// For one source and mass.
  int max_iterations = 100000;
  SolverPrecision precision{};
  /// Of the root of the mean over sites of |b - M x|^2 / |x|^2, which sees the tail of a heavy quark.
  std::optional<double> heavy_quark_tolerance{};
};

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
