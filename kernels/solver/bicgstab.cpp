#include "kernels/solver/bicgstab.h"

#include <cmath>

namespace quarry {
namespace {

/// The iterations within which the residual must halve.
constexpr int kPatience = 150;

/// sign a / b, and 0 for an inactive source.
Numbers quotients(const RhsMask& active, const Numbers& a, const Numbers& b, double sign = 1) {
  Numbers result(a.size());
  for (std::size_t s = 0; s < a.size(); ++s) result[s] = active[s] ? sign * a[s] / b[s] : 0;
  return result;
}

}  // namespace

Field bicgstab(const LinearOperator& a, Field& r, const Numbers& goals, RhsMask active, Effort& effort,
               const Progress& progress) {
  const int depth = r.rhs_count();
  const Field shadow = r.copy();
  Field x = Field::zero_like(r);
  Field p = r.copy();
  Field ap = Field::like(r);
  Field ar = Field::like(r);
  Numbers rho = norm2(r, active);
  Numbers record = rho;
  std::vector<int> waited(depth);
  RhsMask failed;
  while (active.any()) {
    a(ap, p, {.active = active});
    const Numbers slope = real_dot(shadow, ap, active);
    axpby(r, quotients(active, rho, slope, -1), ap, 1, active);
    axpby(x, quotients(active, rho, slope), p, 1, active);
    a(ar, r, {.active = active});
    const Numbers size = norm2(ar, active);
    const Numbers overlap = real_dot(ar, r, active);
    axpby(x, quotients(active, overlap, size), r, 1, active);
    axpby(r, quotients(active, overlap, size, -1), ar, 1, active);

    const Numbers rr = norm2(r, active);
    rho = real_dot(shadow, r, active);
    Numbers beta(depth);
    for (int s = 0; s < depth; ++s) {
      if (!active[s]) continue;
      ++effort.iterations[s];
      ++waited[s];
      if (rr[s] < record[s] / 4) {
        record[s] = rr[s];
        waited[s] = 0;
      }
      beta[s] = rho[s] / slope[s] * size[s] / overlap[s];
      failed[s] = !(rr[s] <= goals[s]) && (!std::isfinite(beta[s]) || waited[s] > kPatience || effort.is_spent(s));
      active[s] = rr[s] > goals[s] && !failed[s];
    }
    axpby(p, quotients(active, overlap, size, -1), ap, 1, active);
    axpby(p, 1, r, beta, active);
    progress();
  }
  set_zero(x, failed);
  return x;
}

}  // namespace quarry
