// Fixed-point links, in 32-bit words that hold two reals each. One real is the word read as a signed integer, and the
// other is the word shifted left and read likewise. The bits below a real are not masked off, and the encoder allows
// for them when it rounds.
#pragma once

#include "kernels/dirac/cayley.h"

namespace quarry {

/// The integer that stands for 1. It is a little below 2^31, to leave room for rounding up.
inline constexpr double kFixedOne = 0x1p31 - 0x1p19;

/// Returns the word nearest to x kFixedOne among those whose lowest `count` bits are `low_bits`. It needs |x| <= 1.
SITE HalfWords nearest_word(Floats x, HalfWords low_bits, int count) {
  const Floats steps = (x * splat<Floats>(kFixedOne) - from_signed(low_bits)) * splat<Floats>(1.0 / (1 << count));
  return same_bits_as<HalfWords>(steps + splat<Floats>(0x1.8p23)) << count | low_bits;
}

/// Encodes two reals between -1 and 1 in 16 bits each.
SITE Floats fixed_word(const Complex<Floats>& z) {
  return same_bits_as<Floats>(nearest_word(z.im, nearest_word(z.re, HalfWords{}, 16) >> 16, 16));
}

/// Decodes a word. The result is kFixedOne times the number that was encoded.
SITE Complex<Floats> from_fixed_word(Floats word) {
  const auto bits = same_bits_as<HalfWords>(word);
  return {from_signed(bits << 16), from_signed(bits)};
}

/// A CayleyCode in fixed point. Each word has two reals of 14 bits, and below them four bits of the ninth real.
struct CayleyWords {
  static constexpr int kWords = 4;
  static constexpr double kBound = CayleyCode<Floats>::kBound, kNinthBound = 5 * kBound;

  Floats at[kWords];
};

SITE CayleyWords fixed_words(const CayleyCode<Floats>& code) {
  const HalfWords ninth = nearest_word(code.at[8] * splat<Floats>(1 / CayleyWords::kNinthBound), HalfWords{}, 16);
  CayleyWords words;
  UNROLL for (int i = 0; i < CayleyWords::kWords; ++i) {
    const Floats scale = splat<Floats>(1 / CayleyWords::kBound);
    const HalfWords low = nearest_word(scale * code.at[2 * i], (ninth >> (16 + 4 * i) & 15) << 14, 18) >> 14;
    words.at[i] = same_bits_as<Floats>(nearest_word(scale * code.at[2 * i + 1], low, 18));
  }
  return words;
}

SITE CayleyCode<Floats> from_fixed_words(const CayleyWords& words) {
  CayleyCode<Floats> code;
  HalfWords ninth{};
  UNROLL for (int i = 0; i < CayleyWords::kWords; ++i) {
    const auto bits = same_bits_as<HalfWords>(words.at[i]);
    code.at[2 * i] = splat<Floats>(CayleyWords::kBound / kFixedOne) * from_signed(bits << 14);
    code.at[2 * i + 1] = splat<Floats>(CayleyWords::kBound / kFixedOne) * from_signed(bits);
    ninth = ninth >> 4 | bits << 28;
  }
  code.at[8] = splat<Floats>(CayleyWords::kNinthBound / kFixedOne) * from_signed(ninth);
  return code;
}

}  // namespace quarry
