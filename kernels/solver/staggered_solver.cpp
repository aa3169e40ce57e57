#include "kernels/solver/staggered_solver.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/solver/multi_shift.h"

namespace quarry {
namespace {

/// About as far as the true residuals of a multi-shift in single precision follow the recursive ones.
constexpr double kSingleShiftTolerance = 2e-6;

Numbers plus(Numbers a, const Numbers& b) {
  for (std::size_t s = 0; s < a.size(); ++s) a[s] += b[s];
  return a;
}

Active above(const Numbers& values, double limit) {
  Active found;
  for (std::size_t s = 0; s < values.size(); ++s) found[s] = values[s] > limit;
  return found;
}

class StaggeredSolver {
 public:
  StaggeredSolver(StaggeredOperator& d, const EvenOdd& b, const SolverSettings& settings, const Pulse& pulse)
      : d_(d),
        b_(b),
        settings_(settings),
        pulse_(pulse),
        depth_(b.even.depth()),
        bb_(real_dot(b, b)),
        precision_(settings.precision),
        effort_{std::vector<int>(depth_), settings.max_iterations} {
    // The noise of less precision would bury a heavy quark's tail.
    if (settings.heavy_quark_tolerance && !precision_.storage) precision_ = {Storage::float64, kWholeLink};
  }

  StaggeredSolution solve(const std::vector<double>& masses) {
    StaggeredSolution solution;
    for (std::size_t i = 0; i < masses.size(); ++i) {
      solution.x.push_back({Field::zero_like(b_.even), Field::zero_like(b_.odd)});
    }
    if (masses.size() > 1 && d_.modes() == nullptr) {
      add_multi_shift_solutions(solution.x, masses, &EvenOdd::even, &EvenOdd::odd);
      add_multi_shift_solutions(solution.x, masses, &EvenOdd::odd, &EvenOdd::even);
    }
    for (std::size_t i = 0; i < masses.size(); ++i) {
      const Residuals residuals = refine(solution.x[i], masses[i]);
      solution.residual = std::max(solution.residual, std::ranges::max(residuals.usual));
      solution.heavy_quark_residual = std::max(solution.heavy_quark_residual, std::ranges::max(residuals.heavy_quark));
    }
    solution.iterations = effort_.iterations;
    return solution;
  }

 private:
  using Half = Field EvenOdd::*;

  struct Residuals {
    Numbers usual, heavy_quark;
  };

  /// x = (2m - D) y, where M†M y is the part of b on one parity.
  void add_multi_shift_solutions(std::vector<EvenOdd>& x, const std::vector<double>& masses, Half own, Half other) {
    const Field& b = b_.*own;
    Numbers goals = norm2(b);
    if (above(goals, 0).none()) return;
    // There are no reliable updates here, and 16 bits would leave most of the work to the refinement.
    LinkForm form = forms_to_try(precision_, d_.exact().colours(), std::ranges::min(masses)).front();
    const bool is_single = form.storage != Storage::float64;
    if (is_single) form.storage = Storage::float32;
    const double tolerance = std::max(settings_.tolerance, is_single ? kSingleShiftTolerance : 0);
    for (double& goal : goals) goal *= tolerance * tolerance;

    StaggeredNormalOperator normal(d_.in(form), b.sites());
    ShiftedSystems systems{normal, {}, b, goals, tolerance > settings_.tolerance};
    for (const double mass : masses) systems.shifts.push_back(4 * mass * mass);
    const std::vector<Field> y = multi_shift_cg(systems, effort_, pulse_);
    for (std::size_t i = 0; i < masses.size(); ++i) {
      axpby(x[i].*own, 2 * masses[i], y[i], 1);
      d_.exact().apply(x[i].*other, y[i], {.keep = 1, .hop = -1});
    }
  }

  [[nodiscard]] Residuals true_residuals(const EvenOdd& x, double mass) const {
    Residuals residuals{Numbers(depth_), Numbers(depth_)};
    const auto add = [&](Half own, Half other) {
      Field r = (b_.*own).copy();
      const Sums norms(r.lattice(), depth_);
      d_.exact().apply(r, x.*other, {.keep = 1, .x = &(x.*own), .own = -2 * mass, .hop = -1, .norms = &norms});
      residuals.usual = plus(residuals.usual, norms.totals());
      if (!settings_.heavy_quark_tolerance) return;
      residuals.heavy_quark = plus(residuals.heavy_quark, relative_norm2(r, x.*own));
    };
    add(&EvenOdd::even, &EvenOdd::odd);
    add(&EvenOdd::odd, &EvenOdd::even);
    for (int s = 0; s < depth_; ++s) {
      if (!std::isfinite(residuals.usual[s] + residuals.heavy_quark[s])) {
        throw NumericalError("the true residual is not finite");
      }
      if (residuals.usual[s] > 0) residuals.usual[s] = std::sqrt(residuals.usual[s] / bb_[s]);
      residuals.heavy_quark[s] = std::sqrt(residuals.heavy_quark[s] / x.even.lattice().volume());
    }
    return residuals;
  }

  /// Solves M†M x_e = 2m b_e - D b_o, whose residual is M's times 2m, and then x_o = (b_o - D x_e) / 2m.
  void improve(EvenOdd& x, double mass, const Active& which, double tolerance, const std::vector<LinkForm>& forms) {
    Field rhs = Field::like(b_.even);
    d_.exact().apply(rhs, b_.odd, {.x = &b_.even, .own = 2 * mass, .hop = -1});
    StaggeredNormalOperator exact(d_.exact());
    ShiftedSystem system{exact, 4 * mass * mass, rhs, Numbers(depth_), d_.modes(), precision_.rounds_solution};
    for (int s = 0; s < depth_; ++s) system.goals[s] = which[s] ? std::pow(2 * mass * tolerance, 2) * bb_[s] : HUGE_VAL;

    for (const LinkForm& form : forms) {
      StaggeredNormalOperator inner(d_.in(form));
      system.is_last_resort = form == forms.back();
      const Numbers rr = conjugate_gradient(system, form == LinkForm{} ? exact : inner, x.even, effort_, pulse_);
      bool stalled = false;
      for (int s = 0; s < depth_; ++s) stalled |= rr[s] > system.goals[s] && !effort_.is_spent(s);
      if (!stalled) break;
    }
    d_.exact().apply(x.odd, x.even, {.x = &b_.odd, .own = 1 / (2 * mass), .hop = -1 / (2 * mass), .active = which});
  }

  Residuals refine(EvenOdd& x, double mass) {
    const std::vector<LinkForm> forms = forms_to_try(precision_, d_.exact().colours(), mass);
    Residuals residuals = true_residuals(x, mass);
    // Rounding in x_o can leave M's residual just above a tolerance that CG has met.
    for (const double margin : {1.0, 0.5, 0.1}) {
      const Active missing = above(residuals.usual, settings_.tolerance);
      if (missing.none()) break;
      improve(x, mass, missing, margin * settings_.tolerance, forms);
      residuals = true_residuals(x, mass);
    }
    require("residual", residuals.usual, "tolerance", settings_.tolerance);
    if (!settings_.heavy_quark_tolerance) return residuals;

    // Far from the source, x goes on improving with the recursive residual, long after the true one has met its
    // floor near the source. Each round starts from that floor, so each goes twice as deep.
    for (const double margin : {1e-2, 1e-6, 1e-14, 1e-30, 1e-62, 1e-126}) {
      const Active missing = above(residuals.heavy_quark, *settings_.heavy_quark_tolerance);
      if (missing.none()) break;
      improve(x, mass, missing, margin * settings_.tolerance, {LinkForm{}});
      residuals = true_residuals(x, mass);
    }
    require("residual", residuals.usual, "tolerance", settings_.tolerance);
    require("heavy-quark residual", residuals.heavy_quark, "heavy_quark_tolerance", *settings_.heavy_quark_tolerance);
    return residuals;
  }

  void require(const char* name, const Numbers& residuals, const char* key, double tolerance) const {
    const int worst = static_cast<int>(std::ranges::max_element(residuals) - residuals.begin());
    if (residuals[worst] <= tolerance) return;
    std::string advice = fmt::format("rounding allows no less, so raise the {}", key);
    if (precision_.storage.value_or(Storage::float64) != Storage::float64) advice += R"(, or set precision = "auto")";
    throw NumericalError(
        fmt::format("the solver did not converge in {} iterations: the {} is {:.3g}, above the {} {:g}; {}",
                    effort_.iterations[worst], name, residuals[worst], key, tolerance,
                    effort_.is_spent(worst) ? "raise max_iterations" : advice));
  }

  StaggeredOperator& d_;
  const EvenOdd& b_;
  const SolverSettings& settings_;
  const Pulse& pulse_;
  int depth_;
  Numbers bb_;
  SolverPrecision precision_;
  Effort effort_;
};

}  // namespace

Numbers real_dot(const EvenOdd& x, const EvenOdd& y) { return plus(real_dot(x.even, y.even), real_dot(x.odd, y.odd)); }

StaggeredSolution solve_staggered(StaggeredOperator& d, const std::vector<double>& masses, const EvenOdd& b,
                                  const SolverSettings& settings, const Pulse& pulse) {
  return StaggeredSolver(d, b, settings, pulse).solve(masses);
}

}  // namespace quarry
