// Conjugate gradients for all sources of a field together. Each source has its own scalars and its own reliable
// updates, and freezes when it has converged, so its bits do not depend on the others. Collective.
#pragma once

#include <vector>

#include "kernels/field/errors.h"
#include "kernels/solver/lanczos.h"

namespace quarry {

/// The iterations of each source so far, and their limit.
struct Effort {
  std::vector<int> iterations;
  int limit;
  /// The sources on which the last resort has found the operator singular, or has stopped gaining.
  RhsMask diverged{}, stagnated{};
  /// For each source, how many of the forms to try have stalled on it. A later solve for it starts after those.
  std::array<int, kMaxRhs> stalled_forms{};

  [[nodiscard]] bool is_hopeless(int source) const { return diverged[source] || stagnated[source]; }
  [[nodiscard]] bool is_spent(int source) const { return iterations[source] >= limit; }
};

/// (A + shift) x = b, in double precision.
struct ShiftedSystem {
  NormalOperator& a;
  Factors shifts;
  const Field& b;
  /// For each source, the |b - (A + shift) x|^2 that is enough.
  Numbers goals;
  /// Low modes of A to deflate, or null.
  const Modes* modes = nullptr;
  /// The caller has no better inner operator, so even slow progress is no stall.
  bool is_last_resort = false;
};

/// Improves x by iterating with `inner`, which is system.a or a cheaper likeness of it. A source stops at its goal,
/// at the limit, when it diverges, or when it stalls because `inner` or rounding allows no less. Returns the true
/// |b - (A + shift) x|^2. Throws NumericalError if that is not finite.
Numbers conjugate_gradient(const ShiftedSystem& system, NormalOperator& inner, Field& x, Effort& effort,
                           const Progress& progress);

}  // namespace quarry
