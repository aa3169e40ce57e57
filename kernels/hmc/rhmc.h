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
  /// The whole function times b.
  [[nodiscard]] Field sum(const Field& b) const;

  Rational function;
  /// (A + shift)^-1 b for each shift.
  std::vector<Field> solutions;
};

Field apply_inverse(Evaluation& on, const PositiveOperator& a, const Field& b);

/// (A + offset)^power b. Except for a force, it watches the spectrum that the solve meets, and starts again with a
/// wider range if that lies outside. An offset above 0 is itself the lower end of the range.
PartialFractions apply_power(Evaluation& on, const PositiveOperator& a, double power, Range& range, const Field& b,
                             double offset = 0);

/// ((A + light) / (A + heavy))^power b, whose range is known.
PartialFractions apply_ratio_power(Evaluation& on, const PositiveOperator& a, double power, double light, double heavy,
                                   const Field& b);

}  // namespace quarry
