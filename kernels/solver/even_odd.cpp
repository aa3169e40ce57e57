#include "kernels/solver/even_odd.h"

#include <cmath>

namespace quarry {

Factors StaggeredSystem::twice_mass(double factor, int power) const {
  Factors factors(0);
  for (std::size_t s = 0; s < masses_.size(); ++s) factors.at[s] = factor * std::pow(2 * masses_[s], power);
  return factors;
}

EvenOdd StaggeredSystem::residual(const EvenOdd& x) const {
  EvenOdd r{b_.even.copy(), b_.odd.copy()};
  for (const auto& [own, other] : kHalves) {
    d_.exact().apply(r.*own, x.*other, {.out_scale = 1, .x = &(x.*own), .x_scale = twice_mass(-1), .scale = -1});
  }
  return r;
}

/// Solves M†M e_e = 2m r_e - D r_o, whose residual is M's times 2m, and then e_o = (r_o - D e_e) / 2m. That division
/// magnifies the rounding of r_o, so a light quark from an odd source may need a second correction.
void StaggeredSystem::correct(EvenOdd& x, EvenOdd r, const Numbers& goals, const RhsMask& which, Effort& effort) {
  Field& rhs = r.even;
  {
    // It is freed before CG takes its vectors.
    const Field odd = std::move(r.odd);
    axpby(x.odd, twice_mass(1, -1), odd, 1, which);
    d_.exact().apply(rhs, odd, {.x = &rhs, .x_scale = twice_mass(1), .scale = -1, .active = which});
  }
  StaggeredNormalOperator exact(d_.exact());
  ShiftedSystem system{exact, twice_mass(1, 2), rhs, norm2(rhs), d_.modes()};
  for (std::size_t s = 0; s < goals.size(); ++s) {
    system.goals[s] = std::max(system.shifts.at[s] * goals[s], kDeepestReduction * system.goals[s]);
  }
  const auto inner = [&](const LinkForm& form) { return std::make_unique<StaggeredNormalOperator>(d_.in(form)); };
  Field even = Field::zero_like(rhs);
  iterate_through(forms_, inner, system, even, effort, progress_);
  axpby(x.even, 1, even, 1, which);
  d_.exact().apply(x.odd, even, {.out_scale = 1, .scale = twice_mass(-1, -1), .active = which});
}

}  // namespace quarry
