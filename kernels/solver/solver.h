// Solvers of A x = b. A solver is itself an operator, the inverse of A, so it can precondition another. Collective.
#pragma once

#include <optional>
#include <utility>

#include "kernels/solver/convergence.h"
#include "kernels/solver/operator.h"

namespace quarry {

/// How far a solver goes when it is applied as an operator.
struct Stop {
  /// So many iterations, whatever residual they leave. This is for preconditioners.
  static Stop after(int iterations) { return {0, iterations}; }

  /// The largest |r| / |b|. Unless it is 0, missing it is a NumericalError.
  double tolerance = 1e-10;
  int max_iterations = 100000;
};

class Solver : public Operator {
 public:
  /// The preconditioner approximates the inverse of `a`, and may be null.
  explicit Solver(OperatorPtr a, OperatorPtr preconditioner = nullptr, const Stop& stop = {})
      : a_(std::move(a)), preconditioner_(std::move(preconditioner)), stop_(stop) {}

  /// Returns an x that brings |r - A x|^2 down to the goals, or as near as the solver gets, and leaves that residual in
  /// r. A right-hand side whose goal is infinite gets 0. For a result that has been checked, see refinement.h.
  virtual Field solve(Field& r, const Scalars& goals, IterationBudget& budget) const = 0;

  [[nodiscard]] FieldShape domain() const final { return a_->domain(); }
  /// `in` and `out` may have another precision than the solver.
  void apply(Field& out, const Field& in, const Epilogue& epilogue = {}) const final;

  [[nodiscard]] const OperatorPtr& matrix() const { return a_; }

 protected:
  /// Applies the preconditioner into `scratch` and returns that, or without one returns `v`.
  const Field& precondition(const Field& v, std::optional<Field>& scratch, const RhsMask& active) const;

  OperatorPtr a_, preconditioner_;

 private:
  Stop stop_;
};

using SolverPtr = std::shared_ptr<const Solver>;

/// An iterative method. It needs only iterate(), and can then run under mixed precision too.
class KrylovSolver : public Solver {
 public:
  using Solver::Solver;

  /// Adds to x the solution of A e = r, and updates r, until no right-hand side is active.
  virtual void iterate(Field& x, Field& r, Convergence& convergence) const = 0;

  Field solve(Field& r, const Scalars& goals, IterationBudget& budget) const final;
};

/// A field divided by its norm, which keeps it within the range of single precision.
struct Normalised {
  /// `xx` is |x|^2. The other right-hand sides become 0.
  Normalised(const Field& x, const Scalars& xx, Precision precision, const RhsMask& active);

  /// They are 1 where the field is 0.
  Scalars norms;
  Field field;
};

}  // namespace quarry
