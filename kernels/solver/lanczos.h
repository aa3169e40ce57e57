// The lowest eigenpairs of a normal operator, by thick-restart Lanczos on a Chebyshev polynomial of it. Collective.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/field/errors.h"
#include "kernels/solver/operator.h"

namespace quarry {

struct Modes {
  /// Rising, each as often as it is degenerate.
  std::vector<double> values;
  std::vector<Field> vectors;
  /// The largest |A v - value v|.
  double residual = 0;
  int applications = 0;
};

struct ModeSearch {
  /// At most an eighth of the operator's dimension.
  int count;
  double tolerance = 1e-8;
  int most_applications = 1'000'000;
  /// Of the starting vectors.
  std::uint64_t key = 0;
};

/// Throws NumericalError unless all reach the tolerance.
Modes lowest_modes(const Operator& a, const ModeSearch& search, const Progress& progress);

}  // namespace quarry
