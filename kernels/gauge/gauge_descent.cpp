#include "kernels/gauge/gauge_descent.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "kernels/field/fft.h"

namespace quarry {
namespace {

/// A decrease of the functional that is smaller than this is taken for rounding error.
double functional_rounding(const Field& g) { return g.precision() == Precision::float64 ? 1e-12 : 1e-6; }

/// Weights each mode by p²_max / p², and drops the zero mode.
class Acceleration {
 public:
  Acceleration(const GaugeProblem& problem, const Field& delta, Precision precision)
      : fft_(delta.shape().in(precision), problem.directions) {
    const MomentumSquared p2_of(delta.lattice().extents());
    weights_ = fft_.tabulate([&](const Coordinate& n) {
      const double p2 = p2_of(n, problem.directions);
      return p2 == 0 ? 0 : 4 * problem.directions / p2;
    });
  }

  void apply(Field& out, const Field& in) { fft_.filter(out, in, weights_); }

 private:
  Fft fft_;
  Buffer weights_;
};

class SteepestDescent final : public GaugeDescent {
 public:
  SteepestDescent(const GaugeProblem& problem, Field& g, double alpha, bool accelerated)
      : problem_(problem), g_(g), alpha_(alpha), delta_(problem.u.algebra_field()) {
    if (accelerated) acceleration_.emplace(problem, delta_, g.precision());
    now_ = gauge_gradient(problem_, g_, &delta_);
  }

  void iterate(double /*goal*/) override {
    if (acceleration_) acceleration_->apply(delta_, delta_);
    update_transformation(problem_, g_, PerSubproblem(problem_.subproblems(), alpha_ / 2), delta_, g_);
    const GaugeCondition before = std::exchange(now_, gauge_gradient(problem_, g_, &delta_));
    if (mean_of(now_.functional) < mean_of(before.functional) - functional_rounding(g_)) alpha_ /= 2;
  }

 private:
  const GaugeProblem& problem_;
  Field& g_;
  double alpha_;
  Field delta_;
  std::optional<Acceleration> acceleration_;
};

/// Non-linear CG with Polak and Ribière's formula. Near the end the functional changes by less than its rounding, so
/// the line search uses slopes. The acceleration only shapes the directions, so single precision is enough for it.
class ConjugateDescent final : public GaugeDescent {
 public:
  ConjugateDescent(const GaugeProblem& problem, Field& g, double alpha)
      : problem_(problem),
        g_(g),
        trial_step_(problem.subproblems(), alpha / 2),
        acceleration_(problem, delta_, Precision::float32) {
    now_ = gauge_gradient(problem_, g_, &delta_);
    acceleration_.apply(accelerated_, delta_);
    direction_.assign(accelerated_);
    slope_ = size_ = overlap(problem_, delta_, accelerated_);
  }

  void iterate(double goal) override {
    update_transformation(problem_, g_, search_line(goal), direction_, g_);
    const GaugeCondition before =
        std::exchange(now_, gauge_gradient(problem_, g_, &delta_, {&direction_, &accelerated_}));
    acceleration_.apply(accelerated_, delta_);
    const PerSubproblem old_size = std::exchange(size_, overlap(problem_, delta_, accelerated_));

    PerSubproblem beta(size_.size());
    for (std::size_t i = 0; i < beta.size(); ++i) {
      const double left_slope = now_.overlaps[0][i];
      const bool fell = now_.functional[i] < before.functional[i] - functional_rounding(g_);
      const double conjugate = (size_[i] - now_.overlaps[1][i]) / old_size[i];
      const bool restart = fell || !(conjugate > 0) || size_[i] + conjugate * left_slope <= 0;
      if (fell) trial_step_[i] /= 4;
      beta[i] = restart || old_size[i] == 0 ? 0 : conjugate;
      slope_[i] = size_[i] + beta[i] * left_slope;
    }
    add_to_scaled(problem_, direction_, beta, accelerated_);
  }

 private:
  /// The step at which the slope vanishes, from a secant through one trial step.
  PerSubproblem search_line(double goal) {
    constexpr double kMaxGrowth = 4;
    constexpr double kLongestStep = 10;
    update_transformation(problem_, trial_, trial_step_, direction_, g_);
    const PerSubproblem trial_slope = gauge_gradient(problem_, trial_, nullptr, {&direction_}).overlaps[0];
    PerSubproblem steps(slope_.size());
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (now_.theta[i] <= goal || !(slope_[i] > 0)) continue;
      const double growth = 1 / std::max(1 - trial_slope[i] / slope_[i], 1 / kMaxGrowth);
      steps[i] = trial_step_[i] = std::min(growth * trial_step_[i], kLongestStep);
    }
    return steps;
  }

  const GaugeProblem& problem_;
  Field& g_;
  Field trial_ = Field::like(g_);
  Field delta_ = problem_.u.algebra_field();
  Field accelerated_ = Field::like(delta_);
  Field direction_ = Field::like(delta_);
  /// The overlaps of Delta with the search direction, and with the accelerated Delta.
  PerSubproblem slope_, size_;
  PerSubproblem trial_step_;
  Acceleration acceleration_;
};

class Overrelaxation final : public GaugeDescent {
 public:
  Overrelaxation(const GaugeProblem& problem, Field& g, double omega) : problem_(problem), g_(g), omega_(omega) {
    now_ = gauge_gradient(problem_, g_, nullptr);
  }

  void iterate(double /*goal*/) override { now_ = overrelax(problem_, g_, omega_); }

 private:
  const GaugeProblem& problem_;
  Field& g_;
  double omega_;
};

}  // namespace

std::unique_ptr<GaugeDescent> GaugeDescent::start(const GaugeProblem& problem, Field& g, const GaugeMethod& method) {
  using Kind = GaugeMethod::Kind;
  if (method.kind == Kind::fourier_cg) return std::make_unique<ConjugateDescent>(problem, g, method.alpha);
  if (method.kind == Kind::overrelaxation) return std::make_unique<Overrelaxation>(problem, g, method.omega);
  return std::make_unique<SteepestDescent>(problem, g, method.alpha, method.kind == Kind::fourier);
}

double mean_of(const PerSubproblem& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0) / numbers.size();
}

}  // namespace quarry
