#include "kernels/hmc/wilson_sea_solver.h"

#include <cmath>

#include "kernels/dirac/solver_choice.h"
#include "kernels/dirac/wilson_multigrid.h"
#include "kernels/dirac/wilson_solver.h"

namespace quarry {
namespace {

/// The rise in iterations at which the near-null vectors are refreshed.
constexpr double kStaleRise = 1.3;
/// Multigrid's vectors, and the choice of it, remember where the trajectory began. The way back therefore agrees only
/// to the tolerance of the solves, which must be no looser than this.
constexpr double kLoosestWithMemory = 1e-7;

/// (S S†)^-1 as two solves with S, since S† = gamma_5 A^-1 S A gamma_5.
class TwoSolves final : public Solver {
 public:
  TwoSolves(const WilsonOperators& operators, SolverPtr of_schur)
      : Solver(operators.normal()), operators_(operators), of_schur_(std::move(of_schur)) {}

  Field solve(Field& r, const Scalars& goals, IterationBudget& budget) const override {
    const FifthOperator i_gamma5{.mass = 0, .same = 0, .next = 0, .twist = 1};
    Field left = r.copy();
    Field w = of_schur_->solve(left, goals / 4, budget);
    operators_.terms().apply_a(w, w);
    i_gamma5.apply(Dagger::no, left, w, {.scale = -1});
    // What this solve leaves is multiplied by S A^-1, whose norm is below 1.
    w = of_schur_->solve(left, goals / 4, budget);
    operators_.terms().apply_a_inverse(w, w);
    i_gamma5.apply(Dagger::no, w, w);
    a_->apply(r, w, {.out_scale = 1, .scale = -1});
    return w;
  }

 private:
  WilsonOperators operators_;
  SolverPtr of_schur_;
};

}  // namespace

Field WilsonSeaSolver::inverse(Evaluation& on, const Schur& s, const Field& b) {
  const SolverMethod method = method_at(on, s);
  if (method == SolverMethod::cg) return apply_inverse(on, s.squared(), b);

  const std::vector<LinkFormat> formats = formats_to_try({}, s.squared().fastest);
  SolverPtr solver = robust_schur_cg(s.operators(), formats);
  OperatorPtr usual_cycle;
  if (method == SolverMethod::bicgstab) {
    solver = schur_bicgstab(s.operators(), formats, solver);
  } else {
    const auto on_demand = [&](bool has_stalled) {
      if (has_stalled) usual_cycle.reset();
      if (!usual_cycle) usual_cycle = cycle(on, s, has_stalled);
      return usual_cycle;
    };
    solver = multigrid_solver(s.operators(), on_demand, solver);
  }
  IterationBudget budget(1, on.parameters.max_iterations, std::cref(on.progress));
  Tolerance tolerance = on.tolerance();
  if (method == SolverMethod::multigrid) tolerance.residual = std::min(tolerance.residual, kLoosestWithMemory);
  Field x = refine(TwoSolves(s.operators(), solver), [&] { return b.copy(); }, tolerance, budget).x;
  on.iterations += budget.iterations.front();
  if (method == SolverMethod::multigrid && s.operators().mass() == mass_) {
    note_iterations(budget.iterations.front() / -std::log10(tolerance.residual));
  }
  return x;
}

SolverMethod WilsonSeaSolver::method_at(Evaluation& on, const Schur& s) {
  if (choice_.method == SolverMethod::automatic && on.parameters.tolerance > kLoosestWithMemory)
    return SolverMethod::cg;
  const double mass = s.operators().mass();
  if (!methods_.contains(mass)) methods_[mass] = sea_method_for(s.fermion(), mass, choice_, on.progress);
  return methods_.at(mass);
}

OperatorPtr WilsonSeaSolver::cycle(Evaluation& on, const Schur& s, bool has_stalled) {
  const LinkFormat format = cycle_format(choice_.multigrid);
  const NearestNeighbourPtr lightest = WilsonOperators(s.fermion(), mass_).dirac(format);
  if (!multigrid_ || has_stalled) {
    multigrid_.reset();
    multigrid_.emplace(lightest, has_stalled ? more_thorough(choice_.multigrid) : choice_.multigrid, kSeaMultigridBatch,
                       on.progress);
  } else if (evaluation_ != on.number) {
    multigrid_->follow(lightest);
    // A pass that throws leaves no multigrid, rather than half of one.
    if (std::exchange(is_stale_, false))
      multigrid_ = std::exchange(multigrid_, std::nullopt).value().improved(lightest, on.progress);
  }
  evaluation_ = on.number;
  return multigrid_->cycle(s.operators().dirac(format), s.operators().mass() - mass_);
}

void WilsonSeaSolver::note_iterations(double iterations_per_digit) {
  best_rate_ = std::min(best_rate_, iterations_per_digit);
  is_stale_ = iterations_per_digit > kStaleRise * best_rate_;
}

}  // namespace quarry
