// Even-odd preconditioning, for every Dirac operator. In blocks of the parity k that is kept and the other one, e,
//
//   M = | M_kk  M_ke |      S = M_kk - M_ke M_ee^-1 M_ek
//       | M_ek  M_ee |
//
// so M x = b is S x_k = b_k - M_ke M_ee^-1 b_e, and then x_e = M_ee^-1 (b_e - M_ek x_k). The residual of the Schur
// complement S is that of M.
#pragma once

#include "kernels/solver/solver.h"

namespace quarry {

/// An operator on all sites whose blocks within a parity are easy to invert.
class EvenOddOperator : public Operator {
 public:
  /// Within the parity of `in`.
  virtual void apply_diagonal(Field& out, const Field& in, const Epilogue& epilogue) const = 0;
  virtual void apply_diagonal_inverse(Field& out, const Field& in, const Epilogue& epilogue) const = 0;
  /// From the parity of `in` to the other.
  virtual void apply_off_diagonal(Field& out, const Field& in, const Epilogue& epilogue) const = 0;

  void apply(Field& out, const Field& in, const Epilogue& epilogue = {}) const final;
};

class EvenOddSolver final : public Solver {
 public:
  enum class Form {
    /// The inner solver's operator is S.
    asymmetric,
    /// It is S M_kk^-1, which is better conditioned where M_kk is not a number.
    symmetric,
  };

  /// The parity that is kept is that of the inner solver.
  EvenOddSolver(const std::shared_ptr<const EvenOddOperator>& m, Form form, SolverPtr inner)
      : Solver(m), m_(*m), form_(form), inner_(std::move(inner)) {}

  Field solve(Field& r, const Scalars& goals, IterationBudget& budget) const override;

 private:
  const EvenOddOperator& m_;
  Form form_;
  SolverPtr inner_;
};

}  // namespace quarry
