// The lowest eigenpairs of a positive operator, by Chebyshev-filtered subspace iteration. Collective.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/field/errors.h"
#include "kernels/solver/operator.h"

namespace quarry {

struct Modes {
  /// Rising, each as often as it is degenerate.
  std::vector<double> values;
  /// The vectors, in double precision. They are the right-hand sides of these fields, in order.
  std::vector<Field> blocks;
  /// The largest |A v - value v|.
  double residual = 0;
  /// Counted for each vector.
  std::int64_t applications = 0;
};

struct ModeSearch {
  /// At most an eighth of the operator's dimension.
  int count;
  double tolerance = 1e-8;
  /// A pass applies the operator to a block of vectors.
  int most_passes = 1'000'000;
  /// Of the starting vectors.
  std::uint64_t key = 0;
};

/// `sloppy` is `a` in single precision, which does the work as far as its rounding allows. Throws NumericalError unless
/// all modes reach the tolerance.
Modes lowest_modes(const Operator& a, const Operator& sloppy, const ModeSearch& search, const Progress& progress);

}  // namespace quarry
