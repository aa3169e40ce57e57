#pragma once

#include "kernels/solver/solver.h"

namespace quarry {

/// Flexible GCR, the method of generalised conjugate residuals. The operator need not be Hermitian, and the
/// preconditioner may differ from call to call, as a few steps of another solver do.
class Gcr final : public KrylovSolver {
 public:
  struct Limits {
    /// It restarts after so many directions, each of which holds two vectors.
    int directions = 10;
    /// It has stagnated if the residual does not halve in so many iterations.
    int halving_iterations = kHalvingIterations;
  };

  using KrylovSolver::KrylovSolver;
  Gcr(OperatorPtr a, OperatorPtr preconditioner, const Limits& limits)
      : KrylovSolver(std::move(a), std::move(preconditioner)), limits_(limits) {}

  void iterate(Field& x, Field& r, Convergence& convergence) const override;

 private:
  Limits limits_;
};

}  // namespace quarry
