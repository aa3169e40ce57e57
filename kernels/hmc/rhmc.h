// Inverses of a positive operator, and the rational approximations to its powers that RHMC needs. Every solve starts
// from 0, or a trajectory would not be reversible. All are collective, and may throw NumericalError.
#pragma once

#include "kernels/dirac/sloppy_solvers.h"
#include "kernels/hmc/evaluation.h"
#include "kernels/hmc/remez.h"

namespace quarry {

struct PositiveOperator {
  OperatorInFormat in_format;
  /// The fastest sloppy links that are safe.
  LinkFormat fastest;
};

/// A rational function of an operator A applied to a vector b, term by term.
struct PartialFractions {
  /// Returns the whole function applied to b, which must be the vector that was solved for.
  [[nodiscard]] Field sum(const Field& b) const;

  Rational function;
  /// (A + shift)^-1 b for each shift.
  std::vector<Field> solutions;
};

Field apply_inverse(Evaluation& on, const PositiveOperator& a, const Field& b);

/// Applies (A + offset)^power to b. Unless it is for a force, it estimates the spectrum during the solve, and starts
/// again with a wider range if the spectrum lies outside. If the offset is above 0, it is itself the lower end of the
/// range.
PartialFractions apply_power(Evaluation& on, const PositiveOperator& a, double power, Range& range, const Field& b,
                             double offset = 0);

/// Applies ((A + light) / (A + heavy))^power to b. The spectrum of this ratio is known to lie in [light / heavy, 1].
PartialFractions apply_ratio_power(Evaluation& on, const PositiveOperator& a, double power, double light, double heavy,
                                   const Field& b);

}  // namespace quarry
