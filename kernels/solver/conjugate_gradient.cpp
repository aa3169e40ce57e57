#include "kernels/solver/conjugate_gradient.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace quarry {
namespace {

std::vector<bool> above_goal(const Numbers& rr, const Numbers& goals, int iteration) {
  std::vector<bool> active;
  for (std::size_t s = 0; s < rr.size(); ++s) {
    if (!std::isfinite(rr[s]))
      throw NumericalError(fmt::format("the residual is not finite in iteration {}", iteration));
    active.push_back(rr[s] > goals[s]);
  }
  return active;
}

/// sign * a / b, and 0 for a frozen source.
Numbers ratios(const std::vector<bool>& active, const Numbers& a, const Numbers& b, double sign = 1) {
  Numbers result(a.size());
  for (std::size_t s = 0; s < a.size(); ++s) result[s] = active[s] ? sign * a[s] / b[s] : 0;
  return result;
}

}  // namespace

std::vector<int> conjugate_gradient(PositiveOperator& a, Field& x, const Field& b, const Numbers& goals,
                                    int max_iterations, const Pulse& pulse) {
  Field r = b.copy();
  Field ap = Field::like(b);
  a.apply_and_dot(ap, x);
  Numbers rr = axpy_norm2(r, Numbers(b.depth(), -1), ap);
  Field p = r.copy();

  std::vector<int> iterations(b.depth());
  for (int iteration = 0;; ++iteration) {
    const std::vector<bool> active = above_goal(rr, goals, iteration);
    if (std::ranges::count(active, true) == 0 || iteration == max_iterations) return iterations;

    const Numbers pap = a.apply_and_dot(ap, p);
    const Numbers previous = std::exchange(rr, axpy_norm2(r, ratios(active, rr, pap, -1), ap));
    advance(x, p, r, ratios(active, previous, pap), ratios(active, rr, previous));

    for (std::size_t s = 0; s < active.size(); ++s) iterations[s] += active[s] ? 1 : 0;
    pulse();
  }
}

}  // namespace quarry
