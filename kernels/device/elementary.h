// Elementary functions of packs, good to a few units in the last place. A lane's result depends on that lane
// alone, which a vector maths library does not promise.
#pragma once

#include <numbers>

#include "kernels/device/complex.h"

namespace quarry {

/// c0 + c1 x + c2 x^2 + ..., with all terms in double precision and the first five in single.
template <class P, int Terms = kIsDouble<P> ? 99 : 5, class... Rest>
SITE P polynomial(P x, double c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0 || Terms == 1) {
    return splat<P>(c0);
  } else {
    return fused(x, polynomial<P, Terms - 1>(x, rest...), splat<P>(c0));
  }
}

template <class P>
inline constexpr int kMantissaBits = kIsDouble<P> ? 52 : 23;

/// Converts integers to floating point. They must fit the mantissa.
template <class P>
SITE P to_real(Bits<P> integer) {
  const P offset = splat<P>(std::uint64_t{1} << kMantissaBits<P>);
  return same_bits_as<P>(integer | same_bits_as<Bits<P>>(offset)) - offset;
}

/// (-1)^integer
SITE Doubles alternating_sign(Doubles integer) {
  return (same_bits_as<Words>(integer + 0x1.8p52) & 1) != 0 ? splat(-1) : splat(1);
}

/// The natural logarithm of a positive, normal x. With x = 2^e m and m^2 in [1/2, 2), log m = 2 atanh((m - 1) / (m +
/// 1)).
template <class P>
SITE P logarithm(P x) {
  const auto bits = same_bits_as<Bits<P>>(x);
  const auto one = same_bits_as<Bits<P>>(splat<P>(1));
  const auto root_half = same_bits_as<Bits<P>>(splat<P>(std::numbers::sqrt2 / 2));
  const Bits<P> biased_exponent = (bits + (one - root_half)) >> kMantissaBits<P>;
  const P m = same_bits_as<P>(bits - (biased_exponent << kMantissaBits<P>)+one);
  const P s = (m - 1) / (m + 1);
  const P log_m = s * polynomial(s * s, 2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17,
                                 2.0 / 19, 2.0 / 21);
  return fused(to_real<P>(biased_exponent) - (kIsDouble<P> ? 1023 : 127), splat<P>(std::numbers::ln2), log_m);
}

/// exp(2 pi i turns), for |turns| below 2^19, by Taylor's series around the nearest quarter turn.
template <class P>
SITE Complex<P> unit_phase(P turns) {
  const P rounder = splat<P>(std::uint64_t{3} << (kMantissaBits<P> - 1));
  const P rounded = 4 * turns + rounder;
  const P angle = (4 * turns - (rounded - rounder)) * splat<P>(std::numbers::pi / 2);
  const P square = angle * angle;
  const P sine = angle * polynomial(square, 1.0, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800,
                                    1.0 / 6227020800, -1.0 / 1307674368000);
  const P cosine = polynomial(square, 1.0, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800, 1.0 / 479001600,
                              -1.0 / 87178291200, 1.0 / 20922789888000);
  const auto quarters = same_bits_as<Bits<P>>(rounded);
  const Complex<P> phase = select((quarters & 1) != 0, Complex<P>{-sine, cosine}, Complex<P>{cosine, sine});
  return select((quarters & 2) != 0, -phase, phase);
}

/// The inverse of unit_phase, in (-1/2, 1/2], for |z| = 1. Each refinement cubes the error.
SITE Doubles turns_of(const Complex<>& z) {
  Doubles turns = (1 - z.re) * (z.im < 0 ? splat(-0.25) : splat(0.25));
  ROLLED for (int i = 0; i < 4; ++i) turns += (z * conj(unit_phase(turns))).im * (0.5 / std::numbers::pi);
  return turns;
}

}  // namespace quarry
