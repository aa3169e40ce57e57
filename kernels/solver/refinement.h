// Iterative refinement, which decides when a solution of M x = b is right, for every Dirac operator. Collective.
//
// A small |b - M x| / |b| says nothing of the time slices where x is smaller still, as a heavy quark's is far from its
// source. So each slice of the residual is also held against that slice of x. The residual is then set to 0 on the
// slices that are right, since their rounding would bury the others, and what is left is solved for as a new source.
// Each such round reaches up to ten digits further down the tail, with any solver and in any inner precision.
#pragma once

#include "kernels/solver/solve.h"

namespace quarry {

class DiracSystem {
 public:
  virtual ~DiracSystem() = default;

  /// b - M x, in double precision with whole links.
  [[nodiscard]] virtual EvenOdd residual(const EvenOdd& x) const = 0;
  /// Adds to the sources `which` of x an e that brings |r - M e|^2 down to their goals, or as near as the solver gets.
  virtual void correct(EvenOdd& x, EvenOdd r, const Numbers& goals, const RhsMask& which, Effort& effort) = 0;
};

/// For each source.
struct Residuals {
  Numbers usual, heavy_quark;
};

/// `r` is the residual of x as it comes, and `bb` is |b|^2. Throws NumericalError, with the reason, unless every source
/// meets the settings.
Residuals refine(DiracSystem& system, EvenOdd& x, EvenOdd r, const Numbers& bb, const SolverSettings& settings,
                 Effort& effort);

}  // namespace quarry
