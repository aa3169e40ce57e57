#include "kernels/hmc/rhmc.h"

#include <algorithm>
#include <cmath>

#include "kernels/solver/multi_shift.h"

namespace quarry {
namespace {

/// Down to about this relative residual, the true residuals of multi-shift CG in single precision follow the recursive
/// ones.
constexpr double kDeepestSingleShift = 5e-8;
/// The true spectrum reaches a little past what a solve has seen of it.
constexpr double kLowMargin = 2;
constexpr double kHighMargin = 1.05;

double approximation_error(const Evaluation& on) {
  return on.parameters.is_for_force ? std::clamp(10 * on.parameters.tolerance, 1e-12, 1e-6) : 1e-12;
}

/// Multi-shift CG, and then refinement of each solution.
std::vector<Field> solve_shifts(Evaluation& on, const PositiveOperator& a, const std::vector<double>& shifts,
                                const Field& b, Tridiagonal* spectrum = nullptr) {
  const SolveParameters& parameters = on.parameters;
  const double bb = norm2(b).front();
  if (!std::isfinite(bb)) throw NumericalError("the source of a solve is not finite");

  IterationBudget shared(1, parameters.max_iterations, std::cref(on.progress));
  LinkFormat fastest = a.fastest;
  std::vector<Field> guesses;
  if (shifts.size() > 1) {
    fastest = {LinkStorage::float32, fastest.reals};
    const bool in_single = parameters.is_for_force && parameters.tolerance >= kDeepestSingleShift;
    guesses = multi_shift_cg({.a = a.in_format(in_single ? fastest : LinkFormat{}),
                              .shifts = shifts,
                              .b = b,
                              .goals = parameters.tolerance * parameters.tolerance / 4 * bb,
                              .spectrum = spectrum},
                             shared);
  }
  on.iterations += shared.iterations.front();

  std::vector<Field> solutions;
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    const auto with_shift = [&](const LinkFormat& format) { return shifted(a.in_format(format), shifts[i]); };
    IterationBudget budget = shared;
    std::optional<Field> guess;
    if (!guesses.empty()) guess = std::move(guesses[i]);
    const SolverPtr cg = mixed_cg(with_shift, formats_to_try({}, fastest));
    solutions.push_back(refine(*cg, [&] { return b.copy(); }, on.tolerance(), budget, std::move(guess)).x);
    on.iterations += budget.iterations.front() - shared.iterations.front();
  }
  return solutions;
}

/// Returns a range that covers the spectrum, with a margin for the spectrum to drift.
Range widened(Range range, const Tridiagonal& spectrum, double offset) {
  const auto can_grow = [&] { return range.high / range.low <= kWidestRange; };
  if (offset == 0 && spectrum.reaches_below(kLowMargin * range.low)) {
    while (can_grow() && spectrum.reaches_below(2 * kLowMargin * range.low)) range.low /= 2;
  }
  while (can_grow() && spectrum.reaches_above(range.high / kHighMargin - offset)) range.high *= 2;
  return range;
}

}  // namespace

Field PartialFractions::sum(const Field& b) const {
  Field total = Field::like(b);
  axpby(total, function.constant, b, 0);
  for (std::size_t i = 0; i < solutions.size(); ++i) axpby(total, function.residues[i], solutions[i], 1);
  return total;
}

Field apply_inverse(Evaluation& on, const PositiveOperator& a, const Field& b) {
  return std::move(solve_shifts(on, a, {0}, b).front());
}

PartialFractions apply_power(Evaluation& on, const PositiveOperator& a, double power, Range& range, const Field& b,
                             double offset) {
  for (;;) {
    PartialFractions fractions{approximate_power(power, range, approximation_error(on)), {}};
    for (double& shift : fractions.function.shifts) shift += offset;
    Tridiagonal spectrum;
    fractions.solutions =
        solve_shifts(on, a, fractions.function.shifts, b, on.parameters.is_for_force ? nullptr : &spectrum);
    const Range wider = widened(range, spectrum, offset);
    if (wider == range) return fractions;
    range = wider;
  }
}

/// With y = (x + light) / (x + heavy), 1 / (y + s) = [1 + (heavy - t) / (x + t)] / (1 + s), where
/// t = (light + s heavy) / (1 + s).
PartialFractions apply_ratio_power(Evaluation& on, const PositiveOperator& a, double power, double light, double heavy,
                                   const Field& b) {
  Rational function = approximate_power(power, {light / heavy, 1}, approximation_error(on));
  for (std::size_t i = 0; i < function.shifts.size(); ++i) {
    const double s = function.shifts[i];
    function.constant += function.residues[i] / (1 + s);
    function.residues[i] *= (heavy - light) / ((1 + s) * (1 + s));
    function.shifts[i] = (light + s * heavy) / (1 + s);
  }
  return {function, solve_shifts(on, a, function.shifts, b)};
}

}  // namespace quarry
