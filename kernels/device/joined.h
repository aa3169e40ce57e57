// A Joined holds the real and imaginary parts of a complex pack in one AVX-512 register, which nearly halves the
// instructions of a product. Without AVX-512 it is simply a Complex. Both give the same bits.
#pragma once

#include "kernels/device/complex.h"

namespace quarry {

#if defined(QUARRY_AVX2) && defined(__AVX512DQ__)

using TwoDoubles = double __attribute__((vector_size(64)));
using TwoFloats = float __attribute__((vector_size(64)));

/// It is packed so that it needs no more alignment than the Complex that it aliases.
template <class P>
struct [[gnu::packed]] alignas(Complex<P>) Joined {
  using Parts = std::conditional_t<kIsDouble<P>, TwoDoubles, TwoFloats>;

  Parts parts;

  SITE friend Joined operator+(const Joined& a, const Joined& b) { return {a.parts + b.parts}; }
  SITE friend Joined operator*(const Complex<P>& a, const Joined& b) {
    return fused_times_i(a.im, 1, b, {twice(a.re) * b.parts});
  }
  SITE friend Joined fused(const Complex<P>& a, const Joined& b, const Joined& c) {
    return fused_times_i(a.im, 1, b, fused_times_i(a.re, 0, b, c));
  }

  /// Returns i^power a b + c. The power of i changes signs and may swap the parts. The signs are applied to `a`,
  /// because a whole loop shares it.
  SITE friend Joined fused_times_i(P a, int power, const Joined& b, const Joined& c) {
    const auto sign_bits = side_by_side(times_i(power, Complex<P>{}));
    const auto factor = same_bits_as<Parts>(_mm512_xor_ps(same_bits_as<TwoFloats>(twice(a)), sign_bits));
    const Parts turned = (power & 1) != 0 ? swapped(b.parts) : b.parts;
    if constexpr (kIsDouble<P>) return {_mm512_fmadd_pd(factor, turned, c.parts)};
    if constexpr (!kIsDouble<P>) return {_mm512_fmadd_ps(factor, turned, c.parts)};
  }

  SITE friend Joined flip_lanes(Joined z, unsigned flip) {
    const __m512i order = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0) ^
                          _mm512_set1_epi32(static_cast<int>(kIsDouble<P> ? 2 * flip : flip));
    return same_bits_as<Joined>(_mm512_maskz_permutexvar_ps(kAllLanes, order, same_bits_as<TwoFloats>(z)));
  }

 private:
  /// g++ 12 warns of an uninitialised value in the intrinsics that take no mask.
  static constexpr __mmask16 kAllLanes = 0xffff;

  /// This avoids same_bits_as, for which g++ 12 stores the halves and loads the whole unless it tunes for a Xeon. That
  /// load stalls.
  SITE static TwoFloats side_by_side(const Complex<P>& z) {
    return same_bits_as<TwoFloats>(
        __builtin_shufflevector(same_bits_as<Doubles>(z.re), same_bits_as<Doubles>(z.im), 0, 1, 2, 3, 4, 5, 6, 7));
  }
  SITE static Parts twice(P x) {
    return same_bits_as<Parts>(_mm512_maskz_broadcast_f32x8(kAllLanes, same_bits_as<Floats>(x)));
  }
  SITE static Parts swapped(Parts both) {
    const auto words = same_bits_as<TwoDoubles>(both);
    return same_bits_as<Parts>(__builtin_shufflevector(words, words, 4, 5, 6, 7, 0, 1, 2, 3));
  }
};

#else

template <class P>
using Joined = Complex<P>;

/// i^power a b + c
template <class P>
SITE Complex<P> fused_times_i(P a, int power, const Complex<P>& b, const Complex<P>& c) {
  return fused(a, times_i(power, b), c);
}

#endif

template <class P>
SITE Joined<P>& joined(Complex<P>& z) {
  return reinterpret_cast<Joined<P>&>(z);
}
template <class P>
SITE const Joined<P>& joined(const Complex<P>& z) {
  return reinterpret_cast<const Joined<P>&>(z);
}

}  // namespace quarry
