// Multi-shift conjugate gradients (Jegerlehner, hep-lat/9612014): (A + shift) x = b for many shifts, with the
// applications of A that the least of them needs. Collective.
#pragma once

#include "kernels/solver/conjugate_gradient.h"
#include "kernels/solver/tridiagonal.h"

namespace quarry {

struct ShiftedSystems {
  /// In any precision.
  NormalOperator& a;
  /// In any order.
  std::vector<double> shifts;
  const Field& b;
  /// For each source, the recursive |b - (A + shift) x|^2 at which a shift is left.
  Numbers goals;
  /// Stops when only the least shift is left, for a caller that has a faster way to finish one.
  bool leaves_last = false;
  /// Receives the iterations of the first source, unless it is null.
  Tridiagonal* spectrum = nullptr;
};

/// One solution for each shift, in double precision. No true residual is computed, and the recursive ones drift from
/// it: the caller must check each solution.
std::vector<Field> multi_shift_cg(const ShiftedSystems& systems, Effort& effort, const Progress& progress);

}  // namespace quarry
