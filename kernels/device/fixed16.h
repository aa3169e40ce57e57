// Vectors in 16 bits. Each complex number is one 32-bit word with two fixed-point reals, and a group of numbers shares
// a scale in single precision. A colour vector is one group, and a spinor has one for each chirality:
//
//   colour vector, N = 3    | z0 z1 | z2 scale |
//   spinor, N = 3           | z0 z1 | z2 z3 | z4 z5 | z6 z7 | z8 z9 | z10 z11 | upper scale, lower scale |
//
// Each pair of words takes the place of one component in view.h. Arithmetic is in single precision.
#pragma once

#include "kernels/device/view.h"

namespace quarry {

/// K complex numbers, in so many equal groups.
template <int K, int Groups = 1>
struct Fixed16 {
  using Pack = Floats;
  using Values = ComplexArray<K, Floats>;
  static constexpr int kGroups = Groups;

  SITE Floats& word(int i) { return i % 2 == 0 ? at[i / 2].re : at[i / 2].im; }
  SITE Floats word(int i) const { return i % 2 == 0 ? at[i / 2].re : at[i / 2].im; }

  Complex<Floats> at[(K + Groups + 1) / 2];
};

/// A real is stored as 2^15 + x / scale. That is the low half of the float 2^23 + 2^15 + x / scale, so a fused
/// multiply-add converts either way.
inline constexpr double kFixed16Offset = 0x1p23 + 0x1p15;

/// Returns 2^23 plus one half of a word.
template <bool High>
SITE Floats half_word_as_float(Floats word) {
  constexpr unsigned kExponent = 0x4B000000;
  const auto bits = same_bits_as<HalfWords>(word);
#ifdef __CUDACC__
  return same_bits_as<Floats>(__byte_perm(bits, kExponent, High ? 0x7632 : 0x7610));
#else
  return same_bits_as<Floats>((High ? bits >> 16 : bits & 0xffffU) | kExponent);
#endif
}

/// The larger of `size` and |x|.
SITE Floats larger_size(Floats size, Floats x) {
#ifdef __CUDACC__
  return fmaxf(size, fabsf(x));
#else
  const auto own = same_bits_as<Floats>(same_bits_as<HalfWords>(x) & 0x7fffffffU);
  return size > own ? size : own;
#endif
}

template <int K, class P>
SITE const ComplexArray<K, P>& decoded(const ComplexArray<K, P>& stored) {
  return stored;  // NOLINT(bugprone-return-const-ref-from-parameter): callers use it within one expression.
}

template <int K, int Groups>
SITE ComplexArray<K, Floats> decoded(const Fixed16<K, Groups>& stored) {
  ComplexArray<K, Floats> values;
  UNROLL for (int c = 0; c < K; ++c) {
    const Floats scale = stored.word(K + c * Groups / K);
    const Floats offset = splat<Floats>(-kFixed16Offset) * scale;
    values.at[c] = {fused(half_word_as_float<false>(stored.word(c)), scale, offset),
                    fused(half_word_as_float<true>(stored.word(c)), scale, offset)};
  }
  return values;
}

template <int K, int Groups>
SITE void encode(Fixed16<K, Groups>& stored, const ComplexArray<K, Floats>& values) {
  stored.at[(K + Groups - 1) / 2].im = Floats{};
  UNROLL for (int group = 0; group < Groups; ++group) {
    const int first = group * K / Groups;
    Floats size{};
    UNROLL for (int c = first; c < first + K / Groups; ++c) {
      size = larger_size(larger_size(size, values.at[c].re), values.at[c].im);
    }
    // The scale is rounded up to 15 bits, which makes its product with the offset exact.
    const auto least = same_bits_as<HalfWords>(fused(size, splat<Floats>(1 / 32766.0), splat<Floats>(0x1p-120)));
    const auto scale = same_bits_as<Floats>((least + 0x1ffU) & ~0x1ffU);
    const Floats inverse = reciprocal(scale);
    const auto bits_of = [&](Floats x) INLINED {
      return same_bits_as<HalfWords>(fused(x, inverse, splat<Floats>(kFixed16Offset)));
    };
    UNROLL for (int c = first; c < first + K / Groups; ++c) {
      stored.word(c) = same_bits_as<Floats>((bits_of(values.at[c].re) & 0xffffU) | bits_of(values.at[c].im) << 16);
    }
    stored.word(K + group) = scale;
  }
}

template <class Stored>
SITE decltype(auto) encoded(const typename Stored::Values& values) {
  if constexpr (kIsFixed16<Stored>) {
    Stored stored;
    encode(stored, values);
    return stored;
  } else {
    return (values);
  }
}

}  // namespace quarry
