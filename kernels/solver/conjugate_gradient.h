#pragma once

#include "kernels/solver/solver.h"

namespace quarry {

/// Conjugate gradients, for a Hermitian positive operator. A preconditioner must be Hermitian positive too, and the
/// same at every call.
class ConjugateGradient final : public KrylovSolver {
 public:
  using KrylovSolver::KrylovSolver;

  void iterate(Field& x, Field& r, Convergence& convergence) const override;
};

}  // namespace quarry
