// One value for each right-hand side of a field.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <vector>

namespace quarry {

inline constexpr int kMaxRhs = 24;

/// The right-hand sides to work on. The others are neither read nor written, and their sums are 0.
using RhsMask = std::bitset<kMaxRhs>;
inline constexpr RhsMask kAllRhs{~0ULL};

/// Returns those of the first `count` right-hand sides that satisfy a predicate.
template <class Predicate>
RhsMask rhs_where(int count, const Predicate& predicate) {
  RhsMask found;
  for (int rhs = 0; rhs < count; ++rhs) found[rhs] = predicate(rhs);
  return found;
}

template <class Work>
void for_each_rhs(const RhsMask& which, const Work& work) {
  for (int rhs = 0; rhs < kMaxRhs; ++rhs) {
    if (which[rhs]) work(rhs);
  }
}

/// What a reduction returns: as many numbers as the field has right-hand sides.
using Numbers = std::vector<double>;

/// A real scalar for each right-hand side, with elementwise arithmetic. Its size is fixed, so it travels with a
/// kernel's launch and no copy has to be waited for.
struct Scalars {
  Scalars(double for_all) { at.fill(for_all); }
  /// The remaining entries are 0.
  Scalars(const Numbers& numbers) {
    for (std::size_t rhs = 0; rhs < numbers.size(); ++rhs) at.at(rhs) = numbers[rhs];
  }

  double& operator[](int rhs) { return at[rhs]; }
  double operator[](int rhs) const { return at[rhs]; }

  template <class Function>
  [[nodiscard]] Scalars map(const Function& function) const {
    Scalars result = *this;
    for (double& value : result.at) value = function(value);
    return result;
  }

  template <class Function>
  [[nodiscard]] Scalars zip(const Scalars& other, const Function& function) const {
    Scalars result = *this;
    std::ranges::transform(at, other.at, result.at.begin(), function);
    return result;
  }

  std::array<double, kMaxRhs> at{};
};

inline Scalars operator+(const Scalars& a, const Scalars& b) { return a.zip(b, std::plus()); }
inline Scalars operator-(const Scalars& a, const Scalars& b) { return a.zip(b, std::minus()); }
inline Scalars operator*(const Scalars& a, const Scalars& b) { return a.zip(b, std::multiplies()); }
inline Scalars operator/(const Scalars& a, const Scalars& b) { return a.zip(b, std::divides()); }
inline Scalars operator-(const Scalars& a) { return a.map(std::negate()); }

/// `a` for the right-hand sides in the mask, and `b` for the others.
inline Scalars where(const RhsMask& mask, const Scalars& a, Scalars b) {
  for_each_rhs(mask, [&](int rhs) { b[rhs] = a[rhs]; });
  return b;
}

/// The right-hand sides for which a > b.
inline RhsMask above(const Scalars& a, const Scalars& b) {
  return rhs_where(kMaxRhs, [&](int rhs) { return a[rhs] > b[rhs]; });
}

struct ComplexScalars {
  Scalars re, im;

  ComplexScalars operator-() const { return {-re, -im}; }
  ComplexScalars operator+(const ComplexScalars& b) const { return {re + b.re, im + b.im}; }
  ComplexScalars operator*(const ComplexScalars& b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
  ComplexScalars operator/(const Scalars& divisor) const { return {re / divisor, im / divisor}; }
};

inline ComplexScalars conj(const ComplexScalars& a) { return {a.re, -a.im}; }
inline ComplexScalars where(const RhsMask& mask, const ComplexScalars& a, const ComplexScalars& b) {
  return {where(mask, a.re, b.re), where(mask, a.im, b.im)};
}

/// The active right-hand sides as a list, for a kernel. Past `count`, the last one repeats.
struct RhsList {
  RhsList(const RhsMask& active, int rhs_count) {
    for (int rhs = 0; rhs < rhs_count; ++rhs) {
      if (active.test(rhs)) std::fill(at.begin() + count++, at.end(), rhs);
    }
  }

  std::array<std::uint8_t, kMaxRhs> at{};
  int count = 0;
};

}  // namespace quarry
