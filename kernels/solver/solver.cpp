#include "kernels/solver/solver.h"

#include <fmt/format.h>

#include <cmath>

namespace quarry {

Normalised::Normalised(const Field& x, const Scalars& xx, Precision precision, const RhsMask& active)
    : norms(where(active, xx.map([](double square) { return square == 0 ? 1 : std::sqrt(square); }), 1)),
      field(Field::zero(x.shape().in(precision), x.rhs_count())) {
  axpby(field, 1 / norms, x, 0, active);
}

void Solver::apply(Field& out, const Field& in, const Epilogue& epilogue) const {
  Normalised r(in, norm2(in, epilogue.active), domain().precision, epilogue.active);
  IterationBudget budget(in.rhs_count(), stop_.max_iterations);
  const double goal = stop_.tolerance * stop_.tolerance;
  const Field x = solve(r.field, goal, budget);
  for (const double rr : goal > 0 ? norm2(r.field) : Numbers()) {
    if (rr <= goal) continue;
    throw NumericalError(fmt::format("the solver did not converge: the residual is {:.3g}, above the tolerance {:g}",
                                     std::sqrt(rr), stop_.tolerance));
  }
  apply_epilogue(out, x, epilogue.scaled_by(r.norms));
}

const Field& Solver::precondition(const Field& v, std::optional<Field>& scratch, const RhsMask& active) const {
  if (!preconditioner_) return v;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass their own vectors.
  scratch.reset();
  return scratch.emplace((*preconditioner_)(v, active));
}

Field KrylovSolver::solve(Field& r, const Scalars& goals, IterationBudget& budget) const {
  Convergence convergence(norm2(r), goals, r.precision(), budget);
  Field x = Field::zero_sum_of(r);
  iterate(x, r, convergence);
  return x;
}

}  // namespace quarry
