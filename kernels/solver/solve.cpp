#include "kernels/solver/solve.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace quarry {

Numbers plus(Numbers a, const Numbers& b) {
  for (std::size_t s = 0; s < a.size(); ++s) a[s] += b[s];
  return a;
}

RhsMask above(const Numbers& values, double limit) {
  RhsMask found;
  for (std::size_t s = 0; s < values.size(); ++s) found[s] = values[s] > limit;
  return found;
}

Numbers relative_residuals(Numbers rr, const Numbers& bb) {
  for (std::size_t s = 0; s < rr.size(); ++s) {
    if (!std::isfinite(rr[s])) throw NumericalError("the true residual is not finite");
    if (rr[s] > 0) rr[s] = std::sqrt(rr[s] / bb[s]);
  }
  return rr;
}

Numbers real_dot(const EvenOdd& x, const EvenOdd& y) { return plus(real_dot(x.even, y.even), real_dot(x.odd, y.odd)); }

Numbers iterate_through(const std::vector<LinkForm>& forms, const InnerOperator& inner, ShiftedSystem system, Field& x,
                        Effort& effort, const Progress& progress) {
  const Numbers goals = system.goals;
  Numbers rr;
  for (int place = 0; place < std::ssize(forms); ++place) {
    system.is_last_resort = place + 1 == std::ssize(forms);
    for (int s = 0; s < x.rhs_count(); ++s) system.goals[s] = effort.stalled_forms[s] == place ? goals[s] : HUGE_VAL;
    const std::unique_ptr<NormalOperator> likeness = forms[place] == LinkForm{} ? nullptr : inner(forms[place]);
    rr = conjugate_gradient(system, likeness ? *likeness : system.a, x, effort, progress);
    bool is_unfinished = false;
    for (int s = 0; s < x.rhs_count() && !system.is_last_resort; ++s) {
      if (rr[s] <= goals[s] || effort.is_spent(s)) continue;
      is_unfinished = true;
      effort.stalled_forms[s] = std::max(effort.stalled_forms[s], place + 1);
    }
    if (!is_unfinished) break;
  }
  return rr;
}

Shortfall excess_over(const Goal& goal, double residual) {
  return {fmt::format("the {} is {:.3g}, above the {} {:g}", goal.name, residual, goal.key, goal.tolerance), goal.key};
}

void throw_unconverged(const Shortfall& shortfall, const SolverPrecision& precision, const Effort& effort, int source) {
  const int iterations = effort.iterations[source];
  const bool is_in_double = precision.storage.value_or(Storage::float64) == Storage::float64;
  const char* const or_precision = is_in_double ? "" : R"(, or set precision = "auto")";
  if (effort.is_spent(source) && !effort.is_hopeless(source)) {
    throw NumericalError(fmt::format("the solver did not converge in {} iterations: {}; raise max_iterations{}",
                                     iterations, shortfall.text, or_precision));
  }
  const std::string advice = effort.is_hopeless(source)
                                 ? "the operator is singular or nearly so; change the mass or the boundary"
                                 : fmt::format("rounding allows no less, so raise the {}", shortfall.key);
  throw NumericalError(fmt::format("the solver did not converge, but {} after {} iterations: {}; {}{}",
                                   effort.diverged[source] ? "diverged" : "stalled", iterations, shortfall.text, advice,
                                   or_precision));
}

}  // namespace quarry
