// Complex packs. Real and imaginary parts lie apart, so no product needs a shuffle.
#pragma once

#include "kernels/target/pack.h"

namespace quarry {

struct alignas(kLanes == 1 ? 2 * sizeof(Pack) : sizeof(Pack)) Complex {
  Pack re, im;
};

SITE Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
SITE Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
SITE Complex operator-(const Complex& a) { return {-a.re, -a.im}; }
SITE Complex operator*(Pack a, const Complex& b) { return {a * b.re, a * b.im}; }
SITE Complex conj(const Complex& a) { return {a.re, -a.im}; }

SITE Complex operator*(const Complex& a, const Complex& b) {
  return {fused(-a.im, b.im, a.re * b.re), fused(a.im, b.re, a.re * b.im)};
}

/// a b + c
SITE Complex fused(const Complex& a, const Complex& b, const Complex& c) {
  return {fused(-a.im, b.im, fused(a.re, b.re, c.re)), fused(a.im, b.re, fused(a.re, b.im, c.im))};
}
SITE Complex fused(Pack a, const Complex& b, const Complex& c) { return {fused(a, b.re, c.re), fused(a, b.im, c.im)}; }

/// sum + Re a* b
SITE Pack add_real_dot(Pack sum, const Complex& a, const Complex& b) {
  return fused(a.im, b.im, fused(a.re, b.re, sum));
}
SITE Pack norm2(const Complex& a) { return fused(a.im, a.im, a.re * a.re); }

SITE Complex select(Mask mask, const Complex& a, const Complex& b) { return {mask ? a.re : b.re, mask ? a.im : b.im}; }

}  // namespace quarry
