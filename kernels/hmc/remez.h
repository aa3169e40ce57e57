#pragma once

#include <vector>

namespace quarry {

/// constant + sum of residue / (x + shift)
struct Rational {
  double constant = 0;
  std::vector<double> residues, shifts;
};

struct Range {
  double low, high;

  bool operator==(const Range&) const = default;
};

/// Of high / low.
inline constexpr double kWidestRange = 1e14;

/// The best approximation to x^power of about the least degree whose relative error on the range is within the
/// tolerance, which is at least 1e-14. The power is -1, or between -1 and 1 and not 0. Throws NumericalError.
Rational approximate_power(double power, const Range& range, double tolerance);

}  // namespace quarry
