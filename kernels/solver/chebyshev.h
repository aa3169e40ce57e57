#pragma once

#include <cmath>
#include <utility>

#include "kernels/field/errors.h"
#include "kernels/solver/operator.h"

namespace quarry {

/// T_degree((high + low - 2 A) / (high - low)): within ±1 from `low` to `high`, and the larger the further below `low`.
/// The degree is odd, so that anything above `high` is made negative, and cannot pass for a low mode.
struct Chebyshev {
  double low, high;
  int degree = 1;

  /// It lifts 0 to about cosh 6 = 200. A steeper one would bunch the wanted values.
  static Chebyshev below(double low, double high) {
    return {low, high, 1 + 2 * static_cast<int>(1.5 * std::sqrt(high / low))};
  }

  /// Whether only one eigenvalue has this image.
  [[nodiscard]] bool can_invert(double image) const { return degree == 1 || image > 1; }

  [[nodiscard]] double inverse(double image) const {
    const double x = degree == 1 ? image : std::cosh(std::acosh(image) / degree);
    return (high + low - x * (high - low)) / 2;
  }

  /// `progress` follows each application of A.
  [[nodiscard]] Field apply(const Operator& a, const Field& v, const Progress& progress) const {
    const double centre = (high + low) / (high - low);
    const double slope = -2 / (high - low);
    Field before = v.copy();
    Field now = Field::like(v);
    a.apply(now, v, {.x = &v, .x_scale = centre, .scale = slope});
    progress();
    for (int k = 1; k < degree; ++k) {
      a.apply(before, now, {.out_scale = -1, .x = &now, .x_scale = 2 * centre, .scale = 2 * slope});
      std::swap(before, now);
      progress();
    }
    return now;
  }
};

}  // namespace quarry
