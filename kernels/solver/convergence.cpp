#include "kernels/solver/convergence.h"

namespace quarry {
namespace {

/// CG has stagnated after so many times the iterations that it took to its last gain, but not before the second count.
constexpr int kCgPatience = 8;
constexpr int kLeastCgPatience = 3000;
constexpr double kCgGain = 1.1;

/// The condition numbers from which an operator is singular to rounding.
constexpr double kSingularInDouble = 1e22;
constexpr double kSingularInSingle = 1e12;

}  // namespace

Convergence::Convergence(const Scalars& rr, const Scalars& goals, Precision precision, IterationBudget& budget)
    : goals_(goals),
      budget_(budget),
      active_(budget.unfinished(rr, goals)),
      singular_condition_(precision == Precision::float64 ? kSingularInDouble : kSingularInSingle),
      histories_(budget.rhs_count()) {
  for_each_rhs(active_, [&](int rhs) { restart_history(rhs, rr[rhs]); });
}

RhsMask Convergence::add_iteration(const Scalars& rr, int halving_iterations) {
  RhsMask stagnated;
  for_each_rhs(active_, [&](int rhs) {
    History& history = histories_[rhs];
    history.iterations += weight_;
    if (rr[rhs] < history.halved_rr / 4) history.mark_halving(rr[rhs]);
    stagnated[rhs] = history.iterations - history.halved_at > halving_iterations;
  });
  return finish_iteration(rr, {}, stagnated);
}

RhsMask Convergence::add_cg_iteration(const Scalars& rr, const Scalars& quotient) {
  RhsMask singular;
  RhsMask stagnated;
  for_each_rhs(active_, [&](int rhs) {
    History& history = histories_[rhs];
    history.iterations += weight_;
    history.least_quotient = std::min(history.least_quotient, quotient[rhs]);
    history.greatest_quotient = std::max(history.greatest_quotient, quotient[rhs]);
    singular[rhs] = history.greatest_quotient / history.least_quotient > singular_condition_;

    // One over this sum is the least residual in the Krylov space, which falls even while CG's own is level.
    history.inverse_sum += 1 / rr[rhs];
    if (history.inverse_sum >= kCgGain * history.grown_sum) {
      history.grown_sum = history.inverse_sum;
      history.grown_at = history.iterations;
    }
    stagnated[rhs] = history.iterations > kLeastCgPatience && history.iterations / kCgPatience > history.grown_at;
  });
  return finish_iteration(rr, singular, stagnated);
}

RhsMask Convergence::finish_iteration(const Scalars& rr, const RhsMask& singular, const RhsMask& stagnated) {
  for_each_rhs(RhsMask(active_), [&](int rhs) {
    budget_.iterations[rhs] = std::min(budget_.iterations[rhs], budget_.limit - weight_) + weight_;
    if (rr[rhs] <= goals_[rhs]) return;
    budget_.diverged[rhs] = singular[rhs] || !std::isfinite(rr[rhs]);
    budget_.stagnated[rhs] = stagnated[rhs];
    active_[rhs] = !budget_.failed()[rhs];
  });
  budget_.progress();
  return judge(rr);
}

RhsMask Convergence::judge(const Scalars& rr) {
  active_ &= budget_.unfinished(rr, goals_);
  return {};
}

}  // namespace quarry
