// Complex packs. Real and imaginary parts are stored in separate packs, so no product needs a shuffle.
#pragma once

#include "kernels/device/pack.h"

namespace quarry {

template <class P = Doubles>
struct alignas(kLanes<P> == 1 ? 2 * sizeof(P) : sizeof(P)) Complex {
  using Pack = P;

  P re, im;

  SITE friend Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
  SITE friend Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
  SITE friend Complex operator-(const Complex& a) { return {-a.re, -a.im}; }
  SITE friend Complex operator*(P a, const Complex& b) { return {a * b.re, a * b.im}; }
  SITE friend Complex operator*(const Complex& a, const Complex& b) {
    return {fused(-a.im, b.im, a.re * b.re), fused(a.im, b.re, a.re * b.im)};
  }
};

template <class P>
SITE Complex<P> conj(const Complex<P>& a) {
  return {a.re, -a.im};
}

/// i^power a
template <class P>
SITE Complex<P> times_i(int power, const Complex<P>& a) {
  const Complex<P> turned = (power & 1) != 0 ? Complex<P>{-a.im, a.re} : a;
  return (power & 2) != 0 ? -turned : turned;
}

/// a b + c
template <class P>
SITE Complex<P> fused(const Complex<P>& a, const Complex<P>& b, const Complex<P>& c) {
  return {fused(-a.im, b.im, fused(a.re, b.re, c.re)), fused(a.im, b.re, fused(a.re, b.im, c.im))};
}

template <class P>
SITE Complex<P> fused(P a, const Complex<P>& b, const Complex<P>& c) {
  return {fused(a, b.re, c.re), fused(a, b.im, c.im)};
}

/// sum + Re a* b
template <class P>
SITE P add_real_dot(P sum, const Complex<P>& a, const Complex<P>& b) {
  return fused(a.im, b.im, fused(a.re, b.re, sum));
}

template <class P>
SITE P norm2(const Complex<P>& a) {
  return fused(a.im, a.im, a.re * a.re);
}

template <class P>
SITE Complex<P> select(Mask<P> mask, const Complex<P>& a, const Complex<P>& b) {
  return {mask ? a.re : b.re, mask ? a.im : b.im};
}

template <class P>
SITE Complex<P> flip_lanes(const Complex<P>& z, unsigned flip) {
  return {flip_lanes(z.re, flip), flip_lanes(z.im, flip)};
}

/// So many consecutive numbers of a site.
template <int K, class P = Doubles>
struct ComplexArray {
  using Pack = P;
  /// What arithmetic sees of a stored type.
  using Values = ComplexArray;
  static constexpr int kCount = K;

  Complex<P> at[K];
};

/// sum += factor x
template <int K, class P>
SITE void add_multiple(ComplexArray<K, P>& sum, P factor, const ComplexArray<K, P>& x) {
  UNROLL for (int c = 0; c < K; ++c) sum.at[c] = fused(factor, x.at[c], sum.at[c]);
}

}  // namespace quarry
