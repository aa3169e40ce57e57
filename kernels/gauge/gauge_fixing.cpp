#include "kernels/gauge/gauge_fixing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace quarry {
namespace {

using Arithmetic = GaugeFixing::Arithmetic;

/// The theta at which single precision hands over to double. It is well above the 1e-12 at which single precision
/// stalls.
constexpr double kSingleGoal = 1e-10;

/// Returns the largest theta of any subproblem.
double worst_theta(const GaugeCondition& condition) {
  if (!std::isfinite(mean_of(condition.theta) + mean_of(condition.functional)))
    throw NumericalError("a link is not finite");
  return std::ranges::max(condition.theta);
}

/// Tells a descent that has stalled from one that crosses a saddle, where theta is level for long but the functional
/// still rises.
class DescentProgress {
 public:
  DescentProgress(Precision precision, int iterations)
      : is_double_(precision == Precision::float64), marked_at_(iterations) {}

  [[nodiscard]] bool is_at_rounding() const { return theta_ < (is_double_ ? 1e-26 : 1e-11); }

  bool has_stalled(int iterations, double theta, double functional) {
    if (theta < theta_ / 2 || functional > functional_ + (is_double_ ? 1e-14 : 1e-7)) {
      theta_ = std::min(theta_, theta);
      functional_ = std::max(functional_, functional);
      marked_at_ = iterations;
    }
    return iterations - marked_at_ > (is_at_rounding() ? 50 + marked_at_ / 8 : 500 + 2 * marked_at_);
  }

 private:
  bool is_double_;
  /// The best values so far, and the iteration at which one of them last improved.
  double theta_ = HUGE_VAL, functional_ = -HUGE_VAL;
  int marked_at_;
};

/// The search for one Gribov copy.
class GribovCopy {
 public:
  GribovCopy(const GaugeField& u, const GaugeFixing& settings, const Progress& progress)
      : g(Field::like(u[0])), u_(u), settings_(settings), progress_(progress) {
    set_identity(g, u.group());
  }

  void improve(double goal, bool compress) {
    const bool two_rows = compress && u_.colours() == 3 && u_.group().is_special;
    if (settings_.arithmetic != Arithmetic::in_double) {
      const GaugeField rounded = u_.copy_in(Precision::float32);
      Field rounded_g = g.copy_in(Precision::float32);
      descend({rounded, settings_.directions, two_rows}, rounded_g,
              settings_.arithmetic == Arithmetic::in_single ? goal : std::max(goal, kSingleGoal));
      g.assign(rounded_g);
      reunitarise(g, u_.group());
    }
    if (settings_.arithmetic != Arithmetic::in_single) descend({u_, settings_.directions, two_rows}, g, goal);
  }

  Field g;
  double functional = 0;
  std::vector<double> history;

 private:
  [[nodiscard]] int iterations() const { return static_cast<int>(history.size()) - 1; }

  [[noreturn]] void fail(const char* how, const GaugeCondition& now, const char* advice) const {
    throw NumericalError(
        fmt::format("gauge fixing did not converge{} {} iterations: theta is {:.3g}, above the tolerance {:g}; {}", how,
                    iterations(), worst_theta(now), settings_.tolerance, advice));
  }

  void descend(const GaugeProblem& problem, Field& transformation, double goal) {
    const auto descent = GaugeDescent::start(problem, transformation, settings_.method);
    const GaugeCondition& now = descent->condition();
    if (history.empty()) history.push_back(mean_of(now.theta));
    DescentProgress progress(transformation.precision(), iterations());
    const bool is_last_resort =
        transformation.precision() == Precision::float64 || settings_.arithmetic == Arithmetic::in_single;
    while (worst_theta(now) > goal) {
      if (progress.has_stalled(iterations(), worst_theta(now), mean_of(now.functional))) {
        if (!is_last_resort) return;
        fail(", but stalled after", now,
             progress.is_at_rounding() ? "rounding allows no less, so raise the tolerance"
                                       : "the functional has stopped rising, so try another method, alpha or omega");
      }
      if (iterations() >= settings_.max_iterations) fail(" in", now, "raise max_iterations");
      descent->iterate(goal);
      history.push_back(mean_of(now.theta));
      progress_();
    }
    functional = mean_of(now.functional);
  }

  const GaugeField& u_;
  const GaugeFixing& settings_;
  const Progress& progress_;
};

}  // namespace

double landau_theta(const GaugeField& u) {
  Field identity = Field::like(u[0]);
  set_identity(identity, u.group());
  return worst_theta(gauge_gradient({u, kDirections}, identity, nullptr));
}

GaugeFixingReport fix_gauge(GaugeField& u, const GaugeFixing& settings, const Progress& progress) {
  std::vector<double> functionals;
  std::optional<GribovCopy> best;
  for (int number = 0; number < settings.copies; ++number) {
    GribovCopy copy(u, settings, progress);
    if (number > 0)
      set_random(copy.g, u.group(), {settings.key, Purpose::gribov_copy, static_cast<std::uint32_t>(number)});
    copy.improve(settings.tolerance, settings.compress);
    functionals.push_back(copy.functional);
    if (!best || copy.functional > best->functional) best.emplace(std::move(copy));
  }

  // Convergence is judged on the transformed links themselves. Their theta differs from the iteration's by rounding, by
  // half a sweep of overrelaxation, or by much more if they are not quite unitary and their third rows were rebuilt.
  for (double goal = settings.tolerance;; goal /= 2) {
    gauge_transform(u, best->g);
    set_identity(best->g, u.group());
    const GaugeCondition reached = gauge_gradient({u, settings.directions}, best->g, nullptr);
    if (worst_theta(reached) <= settings.tolerance) {
      best->history.back() = mean_of(reached.theta);
      return {mean_of(reached.functional), mean_of(reached.theta), best->history, functionals};
    }
    best->improve(goal, false);
  }
}

}  // namespace quarry
