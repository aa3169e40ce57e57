#pragma once

#include <vector>

#include "kernels/solver/solver.h"
#include "kernels/solver/tridiagonal.h"

namespace quarry {

/// Conjugate gradients, for a Hermitian positive operator. A preconditioner must be Hermitian positive too, and the
/// same at every call.
class ConjugateGradient final : public KrylovSolver {
 public:
  using KrylovSolver::KrylovSolver;

  void iterate(Field& x, Field& r, Convergence& convergence) const override { run(x, r, convergence, nullptr); }

  /// Makes only the first few iterations, and returns what they have seen of the spectrum, for each right-hand side.
  std::vector<Tridiagonal> begin(Field& x, Field& r, Convergence& convergence) const;

 private:
  void run(Field& x, Field& r, Convergence& convergence, std::vector<Tridiagonal>* spectra) const;
};

/// CG that goes on, after its first iterations, with a polynomial of the operator as its preconditioner. That takes
/// about as many applications of the operator, but far fewer sums and passes over the vectors.
class PolynomialCg final : public KrylovSolver {
 public:
  explicit PolynomialCg(OperatorPtr a) : KrylovSolver(std::move(a)) {}

  void iterate(Field& x, Field& r, Convergence& convergence) const override;
};

}  // namespace quarry
