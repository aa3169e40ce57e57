// Conjugate gradients for all sources of a field together. Each source has its own scalars and freezes when it
// has converged, so its bits do not depend on the others.
#pragma once

#include <vector>

#include "kernels/lattice/errors.h"
#include "kernels/lattice/linear_algebra.h"

namespace quarry {

/// Hermitian and positive.
class PositiveOperator {
 public:
  virtual ~PositiveOperator() = default;
  /// out = A in; returns in† out.
  virtual Numbers apply_and_dot(Field& out, const Field& in) = 0;
};

/// Improves x until each source's recursive |b - A x|^2 is at most its goal, or until `max_iterations`, and returns
/// the iterations of each source. The caller judges the true residual. Throws NumericalError on a NaN. Collective.
std::vector<int> conjugate_gradient(PositiveOperator& a, Field& x, const Field& b, const Numbers& goals,
                                    int max_iterations, const Pulse& pulse);

}  // namespace quarry
