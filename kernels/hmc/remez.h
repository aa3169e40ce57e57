#pragma once

#include <vector>

namespace quarry {

/// A rational function in partial fractions: constant + sum of residue / (x + shift).
struct Rational {
  double constant = 0;
  std::vector<double> residues, shifts;
};

struct Range {
  double low, high;

  bool operator==(const Range&) const = default;
};

/// The largest high / low that a Range may have.
inline constexpr double kWidestRange = 1e14;

/// Returns the minimax rational approximation to x^power on the range, with about the lowest degree whose relative
/// error is within the tolerance. The tolerance must be at least 1e-14. The power must be -1, or between -1 and 1 and
/// not 0. Throws NumericalError if the range is too wide, or if the algorithm does not converge.
Rational approximate_power(double power, const Range& range, double tolerance);

}  // namespace quarry
