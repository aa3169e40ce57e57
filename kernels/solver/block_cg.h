#pragma once

#include "kernels/solver/solver.h"

namespace quarry {

/// Block CG, for a Hermitian positive operator that is the same for all right-hand sides. They share one Krylov space,
/// in which the low modes appear sooner, so the bits of each depend on the others. It takes up to 12 of them, in single
/// or double precision. Its sums and updates cost as much as the operator, so it has PolynomialCg's preconditioner. The
/// reliable updates are those of arXiv:1710.09745.
class BlockCg final : public KrylovSolver {
 public:
  explicit BlockCg(OperatorPtr a) : KrylovSolver(std::move(a)) {}

  void iterate(Field& x, Field& r, Convergence& convergence) const override;
};

}  // namespace quarry
