// A function of the means of one observable's elements, with its gradient, which the Gamma method needs.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

namespace quarry::client {

/// A default-constructed value is undefined, and so is anything computed from it.
struct Linearised {
  struct Slope {
    std::size_t element;
    double slope;
  };

  double value = std::numeric_limits<double>::quiet_NaN();
  /// If an element appears several times, its derivatives are summed.
  std::vector<Slope> gradient;

  static Linearised constant(double value) { return {value, {}}; }
  [[nodiscard]] bool is_defined() const { return std::isfinite(value); }
};

/// f(x), given its value and its derivative at x.
inline Linearised chained(Linearised x, double value, double derivative) {
  x.value = value;
  for (Linearised::Slope& term : x.gradient) term.slope *= derivative;
  return x;
}

inline Linearised& operator+=(Linearised& a, const Linearised& b) {
  a.value += b.value;
  a.gradient.insert(a.gradient.end(), b.gradient.begin(), b.gradient.end());
  return a;
}

inline Linearised operator*(double factor, const Linearised& x) { return chained(x, factor * x.value, factor); }
inline Linearised operator+(Linearised a, const Linearised& b) { return a += b; }
inline Linearised operator-(Linearised a, const Linearised& b) { return a += -1 * b; }

/// Undefined unless x is positive.
inline Linearised logarithm(const Linearised& x) {
  return x.value > 0 ? chained(x, std::log(x.value), 1 / x.value) : Linearised{};
}

inline Linearised exponential(const Linearised& x) { return chained(x, std::exp(x.value), std::exp(x.value)); }

}  // namespace quarry::client
