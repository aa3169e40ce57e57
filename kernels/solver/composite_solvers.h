// Solvers that are made of other solvers.
#pragma once

#include "kernels/solver/solver.h"

namespace quarry {

/// Solves A x = b as A A† y = b with x = A† y. Both have the same residual, so CG sees the one that decides.
class NormalEquations final : public Solver {
 public:
  /// `inner` solves with A A†.
  NormalEquations(OperatorPtr a, OperatorPtr a_adjoint, SolverPtr inner)
      : Solver(std::move(a)), a_adjoint_(std::move(a_adjoint)), inner_(std::move(inner)) {}

  Field solve(Field& r, const Scalars& goals, IterationBudget& budget) const override {
    return (*a_adjoint_)(inner_->solve(r, goals, budget));
  }

 private:
  OperatorPtr a_adjoint_;
  SolverPtr inner_;
};

/// Hands the residual that a fast solver leaves to a robust one, for the same operator.
class Fallback final : public Solver {
 public:
  Fallback(SolverPtr fast, SolverPtr robust)
      : Solver(fast->matrix()), fast_(std::move(fast)), robust_(std::move(robust)) {}

  Field solve(Field& r, const Scalars& goals, IterationBudget& budget) const override {
    Field x = fast_->solve(r, goals, budget);
    budget.clear_failures();
    const RhsMask left = budget.unfinished(norm2(r), goals);
    if (left.any()) axpby(x, 1, robust_->solve(r, goals, budget), 1, left);
    return x;
  }

 private:
  SolverPtr fast_, robust_;
};

}  // namespace quarry
