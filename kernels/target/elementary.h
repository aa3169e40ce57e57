// Elementary functions of packs, good to a few units in the last place. A lane's result depends on that lane
// alone, which a vector maths library does not promise.
#pragma once

#include <numbers>

#include "kernels/target/complex.h"

namespace quarry {

/// c0 + c1 x + c2 x^2 + ...
template <class... Rest>
SITE Pack polynomial(Pack x, double c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(c0);
  } else {
    return fused(x, polynomial(x, rest...), splat(c0));
  }
}

/// For integers below 2^52.
SITE Pack to_real(Bits integer) { return same_bits_as<Pack>(integer | 0x4330000000000000U) - 0x1p52; }

/// For positive, normal x. With x = 2^e m and m^2 in [1/2, 2), log m = 2 atanh((m - 1) / (m + 1)).
SITE Pack logarithm(Pack x) {
  constexpr std::uint64_t kOne = 0x3ff0000000000000;
  constexpr std::uint64_t kRootHalf = 0x3fe6a09e667f3bcd;
  const Bits biased_exponent = (same_bits_as<Bits>(x) + (kOne - kRootHalf)) >> 52;
  const Pack m = same_bits_as<Pack>(same_bits_as<Bits>(x) - (biased_exponent << 52) + kOne);
  const Pack s = (m - 1) / (m + 1);
  const Pack log_m = s * polynomial(s * s, 2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15,
                                    2.0 / 17, 2.0 / 19, 2.0 / 21);
  return fused(to_real(biased_exponent) - 1023, splat(std::numbers::ln2), log_m);
}

/// exp(2 pi i turns), for |turns| below 2^48, by Taylor's series around the nearest quarter turn.
SITE Complex unit_phase(Pack turns) {
  constexpr double kRounder = 0x1.8p52;
  const Pack rounded = 4 * turns + kRounder;
  const Pack angle = (4 * turns - (rounded - kRounder)) * (std::numbers::pi / 2);
  const Pack square = angle * angle;
  const Pack sine = angle * polynomial(square, 1.0, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800,
                                       1.0 / 6227020800, -1.0 / 1307674368000);
  const Pack cosine = polynomial(square, 1.0, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800,
                                 1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000);
  const Bits quarters = same_bits_as<Bits>(rounded);
  const Complex phase = select((quarters & 1) != 0, Complex{-sine, cosine}, Complex{cosine, sine});
  return select((quarters & 2) != 0, -phase, phase);
}

}  // namespace quarry
