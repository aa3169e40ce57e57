#pragma once

#include "kernels/solver/solver.h"

namespace quarry {

/// Flexible GCR, the method of generalised conjugate residuals. The operator need not be Hermitian, and the
/// preconditioner may differ from call to call, as a few steps of another solver do.
class Gcr final : public KrylovSolver {
 public:
  using KrylovSolver::KrylovSolver;

  void iterate(Field& x, Field& r, Convergence& convergence) const override;

 private:
  /// It restarts after so many directions, each of which holds two vectors.
  static constexpr std::size_t kMaxDirections = 10;
};

}  // namespace quarry
