#pragma once

#include <cmath>
#include <utility>

#include "kernels/field/errors.h"
#include "kernels/solver/operator.h"

namespace quarry {

/// T_degree((high + low - 2 A) / (high - low)): within ±1 from `low` to `high`, and the larger the further below `low`.
struct Chebyshev {
  double low, high;
  int degree = 1;

  /// The least degree at which the polynomial reaches `gain` at a value below `low`.
  [[nodiscard]] int degree_to_amplify(double value, double gain) const {
    const double rate = std::acosh(1 + 2 * std::max(low - value, 1e-7 * high) / (high - low));
    return static_cast<int>(std::ceil(std::acosh(std::max(gain, 2.0)) / rate));
  }

  [[nodiscard]] Scalars at(const Scalars& values) const {
    return (centre() + slope() * values).map([&](double x) {
      return x >= 1 ? std::cosh(degree * std::acosh(x)) : std::cos(degree * std::acos(std::max(x, -1.0)));
    });
  }

  /// T(A) v. `progress` follows each application of A.
  [[nodiscard]] Field apply(const Operator& a, Field v, const Progress& progress) const {
    Field now = Field::like(v);
    a.apply(now, v, {.x = &v, .x_scale = centre(), .scale = slope()});
    progress();
    for (int k = 1; k < degree; ++k) advance(a, v, now, progress);
    return now;
  }

  /// T(A) v - T(value) v, given only the residual A v - value v. Its rounding is then in proportion to that residual.
  [[nodiscard]] Field change(const Operator& a, const Field& residual, const Scalars& values,
                             const Progress& progress) const {
    Field before = Field::zero_like(residual);
    Field now = Field::like(residual);
    axpby(now, slope(), residual, 0);
    for (int k = 1; k < degree; ++k) {
      axpby(before, -2 * slope() * Chebyshev{low, high, k}.at(values), residual, 1);
      advance(a, before, now, progress);
    }
    return now;
  }

  [[nodiscard]] double centre() const { return (high + low) / (high - low); }
  [[nodiscard]] double slope() const { return -2 / (high - low); }

  /// One step of the recurrence.
  void advance(const Operator& a, Field& before, Field& now, const Progress& progress) const {
    a.apply(before, now, {.out_scale = -1, .x = &now, .x_scale = 2 * centre(), .scale = 2 * slope()});
    std::swap(before, now);
    progress();
  }
};

}  // namespace quarry
