#include "kernels/solver/staggered_solver.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace quarry {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Numbers plus(Numbers a, const Numbers& b) {
  for (std::size_t s = 0; s < a.size(); ++s) a[s] += b[s];
  return a;
}

/// |b - M x|^2 on one parity.
Numbers miss2(const StaggeredHop& hop, double mass, const Field& b, const Field& x, const Field& other_x) {
  Field r = Field::like(b);
  hop.apply_axpby(r, 2 * mass, x, 1, other_x);
  return axpy_norm2(r, Numbers(b.depth(), -1), b);
}

/// |b - M x| / |b|
Numbers true_residuals(const StaggeredHop& hop, double mass, const EvenOdd& b, const EvenOdd& x, const Numbers& bb) {
  Numbers residuals = plus(miss2(hop, mass, b.even, x.even, x.odd), miss2(hop, mass, b.odd, x.odd, x.even));
  for (std::size_t s = 0; s < bb.size(); ++s) {
    if (!std::isfinite(residuals[s])) throw NumericalError("the true residual is not finite");
    if (residuals[s] > 0) residuals[s] = std::sqrt(residuals[s] / bb[s]);
  }
  return residuals;
}

}  // namespace

StaggeredSolution solve_staggered(const StaggeredHop& hop, double mass, const EvenOdd& b, const Stop& stop,
                                  const Pulse& pulse) {
  const int sources = b.even.depth();
  const Numbers bb = plus(norm2(b.even), norm2(b.odd));
  StaggeredSolution solution{{Field::zero_like(b.even), Field::like(b.odd)}, std::vector<int>(sources), kInfinity};
  EvenOdd& x = solution.x;

  // M†M x_e = 2m b_e - D b_o, whose residual is M's times 2m.
  StaggeredNormalOperator normal(hop, mass, sources);
  Field rhs = Field::like(b.even);
  hop.apply_axpby(rhs, 2 * mass, b.even, -1, b.odd);
  Numbers goals(sources);
  for (int s = 0; s < sources; ++s) goals[s] = std::pow(2 * mass * stop.tolerance, 2) * bb[s];

  // The recursive residual drifts from the true one. A restart mends that, until rounding sets a floor.
  constexpr int kMostRestarts = 5;
  for (int restart = 0;; ++restart) {
    const int used = std::ranges::max(solution.iterations);
    const std::vector<int> more = conjugate_gradient(normal, x.even, rhs, goals, stop.max_iterations - used, pulse);
    for (int s = 0; s < sources; ++s) solution.iterations[s] += more[s];
    hop.apply_axpby(x.odd, 1 / (2 * mass), b.odd, -1 / (2 * mass), x.even);

    const Numbers residuals = true_residuals(hop, mass, b, x, bb);
    solution.residual = std::ranges::max(residuals);
    if (solution.residual <= stop.tolerance) return solution;

    const int iterations = std::ranges::max(solution.iterations);
    if (iterations >= stop.max_iterations || restart == kMostRestarts) {
      throw NumericalError(fmt::format(
          "the solver did not converge in {} iterations: the residual is {:.3g}, above the tolerance {:g}; {}",
          iterations, solution.residual, stop.tolerance,
          iterations >= stop.max_iterations ? "raise max_iterations"
                                            : "rounding allows no less, so raise the tolerance"));
    }
    for (int s = 0; s < sources; ++s) goals[s] = residuals[s] <= stop.tolerance ? kInfinity : goals[s] / 4;
  }
}

}  // namespace quarry
