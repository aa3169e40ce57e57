// Multi-shift conjugate gradients (Jegerlehner, hep-lat/9612014): (A + shift) x = b for many shifts, with only the
// applications of A that the least of them needs. It admits no preconditioner. Collective.
#pragma once

#include <vector>

#include "kernels/solver/solver.h"
#include "kernels/solver/tridiagonal.h"

namespace quarry {

struct ShiftedSystems {
  /// Hermitian, and in any precision.
  OperatorPtr a;
  /// They may come in any order.
  std::vector<double> shifts;
  const Field& b;
  /// For each right-hand side, the recursive |b - (A + shift) x|^2 at which a shift is done.
  Scalars goals;
  /// Stops when only the least shift is left, for a caller that has a faster way to finish one.
  bool leaves_last = false;
  /// If it is not null, it receives the iterations of the first right-hand side.
  Tridiagonal* spectrum = nullptr;
};

/// Returns one solution for each shift, in the precision of b. The recursive residuals drift from the true ones, so
/// the caller must refine each solution.
std::vector<Field> multi_shift_cg(const ShiftedSystems& systems, IterationBudget& budget);

}  // namespace quarry
