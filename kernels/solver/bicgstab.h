#pragma once

#include "kernels/solver/solver.h"

namespace quarry {

/// BiCGStab (van der Vorst, 1992), preconditioned on the right. Its scalars are real, which costs few iterations where
/// the spectrum is its own conjugate, as a Wilson operator's is. It can break down, so put a Fallback behind it.
class BiCgStab final : public KrylovSolver {
 public:
  using KrylovSolver::KrylovSolver;

  void iterate(Field& x, Field& r, Convergence& convergence) const override;
};

}  // namespace quarry
