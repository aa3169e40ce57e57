// Decides after each iteration of a Krylov solver which right-hand sides have converged, diverged or stagnated. Each is
// judged on its own and then left alone, so its bits do not depend on the others.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/field/field.h"
#include "kernels/solver/iteration_budget.h"

namespace quarry {

/// The most that one solve may be asked to take off a squared residual. Rounding stalls a solver that is asked for
/// more.
inline constexpr double kDeepestReduction = 1e-28;
/// The iterations within which the norm of a residual must usually halve, except in CG.
inline constexpr int kHalvingIterations = 150;

/// All residuals here are squared norms.
class Convergence {
 public:
  /// `rr` is the residual at the start, and `precision` is that of the solver's vectors.
  Convergence(const Scalars& rr, const Scalars& goals, Precision precision, IterationBudget& budget);
  virtual ~Convergence() = default;

  /// The right-hand sides to go on iterating.
  [[nodiscard]] const RhsMask& active() const { return active_; }

  /// Counts an iteration that has left the recursive residual `rr`. Returns the right-hand sides for which the solver
  /// must now call replace_residual.
  RhsMask add_iteration(const Scalars& rr, int halving_iterations = kHalvingIterations);
  /// The same for CG, whose residual may stay level for as many iterations as the root of the condition number.
  /// `quotient` is p† A p / p† p, which lies within the spectrum of A.
  RhsMask add_cg_iteration(const Scalars& rr, const Scalars& quotient);

  /// For a solver that applies the operator several times in each iteration, from now on.
  void count_each_iteration_as(int count) { weight_ = count; }

  void retire(const RhsMask& which) { active_ &= ~which; }

  /// A reliable update: takes what has been added to x, and replaces r by the true residual. Returns the right-hand
  /// sides whose search directions must be dropped.
  virtual RhsMask replace_residual(Field& /*x*/, Field& /*r*/, const RhsMask& /*due*/) { return {}; }

 protected:
  /// Retires the right-hand sides that are done, or returns those that are due for a reliable update.
  virtual RhsMask judge(const Scalars& rr);
  /// Tells the test for stagnation that the residual has been replaced.
  void restart_history(int rhs, double rr) { histories_[rhs].mark_halving(rr); }

  Scalars goals_;
  IterationBudget& budget_;
  RhsMask active_;

 private:
  struct History {
    void mark_halving(double rr) {
      halved_rr = rr;
      halved_at = iterations;
    }

    int iterations = 0;
    /// When the norm of the residual last halved.
    double halved_rr = HUGE_VAL;
    int halved_at = 0;
    /// For CG: the sum of 1 / rr, and when it last grew by a tenth.
    double inverse_sum = 0, grown_sum = 0;
    int grown_at = 0;
    double least_quotient = HUGE_VAL, greatest_quotient = 0;
  };

  RhsMask finish_iteration(const Scalars& rr, const RhsMask& singular, const RhsMask& stagnated);

  int weight_ = 1;
  double singular_condition_;
  std::vector<History> histories_;
};

}  // namespace quarry
