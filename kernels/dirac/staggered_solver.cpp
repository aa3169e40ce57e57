#include "kernels/dirac/staggered_solver.h"

#include <algorithm>

#include "kernels/solver/multi_shift.h"

namespace quarry {
namespace {

/// About as far as the true residuals of a multi-shift, which has no reliable updates, follow the recursive ones.
constexpr double reach_of_shifts(Storage storage) {
  return storage == Storage::float64 ? 0 : storage == Storage::float32 ? 2e-6 : 5e-5;
}

class StaggeredSolver {
 public:
  StaggeredSolver(StaggeredOperator& d, const std::vector<double>& masses, const EvenOdd& b,
                  const SolverSettings& settings, const Progress& progress)
      : d_(d),
        masses_(masses),
        b_(b),
        settings_(settings),
        progress_(progress),
        depth_(b.even.rhs_count()),
        shared_effort_{std::vector<int>(depth_), settings.max_iterations},
        forms_(
            forms_to_try(settings.precision, fastest_staggered_form(d.exact().colours(), std::ranges::min(masses)))) {}

  StaggeredSolution solve() {
    const int masses = static_cast<int>(masses_.size());
    for (int i = 0; i < masses; ++i) solution_.x.push_back({Field::zero_like(b_.even), Field::zero_like(b_.odd)});
    if (masses > 1 && d_.modes() == nullptr) {
      for (const auto& [own, other] : kHalves) add_multi_shift_solutions(own, other);
    }
    solution_.iterations = shared_effort_.iterations;
    // The copies that lie side by side double their memory.
    const int at_once = std::max(1, settings_.vectors_at_once / 2 / depth_);
    for (int first = 0; first < masses; first += at_once) refine_masses(first, std::min(at_once, masses - first));
    return std::move(solution_);
  }

 private:
  /// x = (2m - D) y, where M†M y is the part of b on one parity.
  void add_multi_shift_solutions(Half own, Half other) {
    const Field& b = b_.*own;
    Numbers goals = norm2(b);
    if (std::ranges::max(goals) == 0) return;
    LinkForm form = forms_.front();
    // Where single precision needs no refinement, it is faster than 16 bits.
    if (form.storage == Storage::fixed16 && settings_.tolerance >= reach_of_shifts(Storage::float32)) {
      form.storage = Storage::float32;
    }
    const double tolerance = std::max(settings_.tolerance, reach_of_shifts(form.storage));
    for (double& goal : goals) goal *= tolerance * tolerance;

    StaggeredNormalOperator normal(d_.in(form), b.sites());
    ShiftedSystems systems{normal, {}, b, goals, tolerance > settings_.tolerance};
    for (const double mass : masses_) systems.shifts.push_back(4 * mass * mass);
    const std::vector<Field> y = multi_shift_cg(systems, shared_effort_, progress_);
    for (std::size_t i = 0; i < masses_.size(); ++i) {
      axpby(solution_.x[i].*own, 2 * masses_[i], y[i], 1);
      d_.exact().apply(solution_.x[i].*other, y[i], {.out_scale = 1, .scale = -1});
    }
  }

  /// Each mass has a CG of its own, but they lie side by side in one field, to share the passes over the links.
  void refine_masses(int first, int count) {
    if (count == 1) return refine_together(solution_.x[first], b_, first);
    EvenOdd x = even_odd_fields(d_.exact(), count * depth_);
    EvenOdd b = even_odd_fields(d_.exact(), count * depth_);
    const auto copy = [&](EvenOdd& to, int to_place, const EvenOdd& from, int from_place) {
      for (const Half half : {&EvenOdd::even, &EvenOdd::odd}) {
        copy_rhs(to.*half, to_place * depth_, from.*half, from_place * depth_, depth_);
      }
    };
    for (int i = 0; i < count; ++i) {
      copy(x, i, solution_.x[first + i], 0);
      copy(b, i, b_, 0);
    }
    refine_together(x, b, first);
    for (int i = 0; i < count; ++i) copy(solution_.x[first + i], 0, x, i);
  }

  void refine_together(EvenOdd& x, const EvenOdd& b, int first_mass) {
    Numbers masses;
    Effort effort{{}, settings_.max_iterations};
    for (int s = 0; s < b.even.rhs_count(); ++s) {
      masses.push_back(masses_[first_mass + s / depth_]);
      effort.iterations.push_back(shared_effort_.iterations[s % depth_]);
    }
    StaggeredSystem system(d_, masses, b, forms_, progress_);
    const Residuals residuals = refine(system, x, system.residual(x), real_dot(b, b), settings_, effort);
    for (int s = 0; s < b.even.rhs_count(); ++s) {
      solution_.iterations[s % depth_] += effort.iterations[s] - shared_effort_.iterations[s % depth_];
      solution_.residual = std::max(solution_.residual, residuals.usual[s]);
      solution_.heavy_quark_residual = std::max(solution_.heavy_quark_residual, residuals.heavy_quark[s]);
    }
  }

  StaggeredOperator& d_;
  const std::vector<double>& masses_;
  const EvenOdd& b_;
  const SolverSettings& settings_;
  const Progress& progress_;
  int depth_;
  /// Of the multi-shift.
  Effort shared_effort_;
  std::vector<LinkForm> forms_;
  StaggeredSolution solution_;
};

}  // namespace

StaggeredSolution solve_staggered(StaggeredOperator& d, const std::vector<double>& masses, const EvenOdd& b,
                                  const SolverSettings& settings, const Progress& progress) {
  return StaggeredSolver(d, masses, b, settings, progress).solve();
}

}  // namespace quarry
