#include "kernels/gauge/gauge_fixing.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "kernels/lattice/fft.h"

namespace quarry {
namespace {

/// p²_max / p², with the zero mode dropped.
Buffer acceleration(const Fft& fft, const Coordinate& extents) {
  std::array<std::vector<double>, kDirections> p2;
  for (int mu = 0; mu < kDirections; ++mu) {
    for (int n = 0; n < extents[mu]; ++n)
      p2[mu].push_back(std::pow(2 * std::sin(std::numbers::pi * n / extents[mu]), 2));
  }
  return fft.tabulate([&](const Coordinate& n) {
    return n == Coordinate{} ? 0 : 4 * kDirections / (p2[0][n[0]] + p2[1][n[1]] + p2[2][n[2]] + p2[3][n[3]]);
  });
}

GaugeCondition finite(const GaugeCondition& condition) {
  if (!std::isfinite(condition.theta + condition.functional)) throw NumericalError("a link is not finite");
  return condition;
}

}  // namespace

GaugeFixingReport fix_landau_gauge(GaugeField& u, const GaugeFixing& settings, const Pulse& pulse) {
  constexpr double kFunctionalRounding = 1e-12;
  Field delta = algebra_field(u);
  Field g = Field::like(u[0]);
  Fft fft(u.lattice(), delta.components());
  const Buffer weights = acceleration(fft, u.lattice().extents());

  double alpha = settings.alpha;
  GaugeCondition now = finite(landau_gradient(delta, u));
  int iterations = 0;
  for (; now.theta > settings.tolerance; ++iterations) {
    if (iterations == settings.max_iterations) {
      throw NumericalError(fmt::format(
          "gauge fixing did not converge in {} iterations: theta is {:.3g}, above the tolerance {:g}; raise "
          "max_iterations",
          iterations, now.theta, settings.tolerance));
    }
    fft.filter(delta, weights);
    exponentiate(g, alpha / 2, delta, u.colours());
    gauge_transform(u, g);
    const GaugeCondition before = std::exchange(now, finite(landau_gradient(delta, u)));
    if (now.functional < before.functional - kFunctionalRounding) alpha /= 2;
    pulse();
  }
  return {now, iterations};
}

}  // namespace quarry
