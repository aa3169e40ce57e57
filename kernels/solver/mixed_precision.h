// Mixed precision: a Krylov solver iterates with a cheaper, "sloppy" operator, while the solution is summed and the
// residual recomputed with the exact one. These are the reliable updates of arXiv:0911.3191.
#pragma once

#include <functional>
#include <vector>

#include "kernels/solver/solver.h"

namespace quarry {

class MixedPrecision final : public Solver {
 public:
  /// One sloppy solver. A right-hand side on which it stalls goes on to the next stage.
  struct Stage {
    /// It is called only if the stage is needed, since a sloppy operator's links take time and memory.
    std::function<std::unique_ptr<KrylovSolver>()> make_solver;
    /// Its operator is the exact one, so the residual needs recomputing only at the end.
    bool is_exact = false;
    /// For a method that restarts at each update: the reduction of the squared residual between two.
    std::optional<double> restart_reduction{};
  };

  /// The preconditioner acts on the true residual, at the start and after each three digits. That is how deflation
  /// removes the low modes which rounding lets back in.
  MixedPrecision(OperatorPtr exact, std::vector<Stage> stages, OperatorPtr preconditioner = nullptr)
      : Solver(std::move(exact), std::move(preconditioner)), stages_(std::move(stages)) {}

  /// It leaves the true residual, and throws NumericalError if that is not finite.
  Field solve(Field& r, const Scalars& goals, IterationBudget& budget) const override;

 private:
  std::vector<Stage> stages_;
};

}  // namespace quarry
