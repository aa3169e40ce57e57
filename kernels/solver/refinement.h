// Iterative refinement on the true residual. It decides for every solver when a solution is right. Collective.
//
// A small |b - M x| / |b| says nothing of the time slices where x is smaller still, as a heavy quark's is far from its
// source. So each slice of the residual can also be compared with that slice of x. The residual is then set to 0 on the
// slices that are right, since their rounding would bury the others, and what is left is solved for as a new source.
// Each such round reaches up to ten digits further down the tail, with any solver and in any sloppy precision.
#pragma once

#include <functional>
#include <optional>

#include "kernels/solver/solver.h"

namespace quarry {

struct Tolerance {
  /// The largest |b - M x| / |b|.
  double residual;
  /// The job's key that sets it, for messages.
  const char* key = "tolerance";
  /// Whether each time slice must be right too, in proportion to `residual`. This and the next need all sites.
  bool by_time_slice = false;
  /// The largest root of the mean over sites of |b - M x|^2 / |x|^2, which sees a heavy quark's tail in space too.
  std::optional<double> heavy_quark{};
  /// Whether the solution is rounded to single precision.
  bool rounds_solution = false;
  /// Whether the job forbids iterating in double precision, for messages.
  bool limits_precision = false;
};

struct Solution {
  Field x;
  /// For each right-hand side. The second are 0 unless they have a tolerance.
  Numbers residuals, heavy_quark_residuals;
};

/// Makes b, in double precision. It is called for each round, which saves holding b during the solve.
using MakeSource = std::function<Field()>;

/// Solves M x = b, where M is the solver's operator, starting from the guess or from 0. Throws NumericalError, with the
/// reason, unless every right-hand side meets the tolerance.
Solution refine(const Solver& solver, const MakeSource& make_b, const Tolerance& tolerance, IterationBudget& budget,
                std::optional<Field> guess = {});

}  // namespace quarry
