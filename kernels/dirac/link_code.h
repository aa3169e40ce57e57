// How the links of a Dslash are stored: whole or compressed, and in floating point or in 16 bits.
#pragma once

#include <stdexcept>
#include <string>

#include "kernels/dirac/dslash_links.h"
#include "kernels/dirac/fixed_point.h"

namespace quarry {

/// The complex numbers that stand for one link, unless it has a CayleyCode.
template <int N, int Reals, class P>
using LinkCode = ColourVector<Reals == kWholeLink ? N * N : Reals / 2 + 1, P>;

/// Calls work(reals), where `reals` converts to a constant.
template <int... Compressions, class Work>
void with_compression(int reals, const Work& work) {
  const auto offer = [&](auto compression) { return reals == compression && (work(compression), true); };
  if (!(offer(std::integral_constant<int, Compressions>{}) || ...)) {
    throw std::invalid_argument("this kernel cannot read links of " + std::to_string(reals) + " reals");
  }
}

SITE Complex<> phase_of(const Complex<>& z) {
  return select(norm2(z) > 1e-200, 1 / square_root(norm2(z)) * z, Complex<>{splat(1), Doubles{}});
}

/// Compresses a matrix v in U(3). Its rows 1, 2 and 0 are called a, b and c; in the natural order, the unit matrix
/// would be the singular point of the codes with 10 and 8 reals. Dividing c by the determinant leaves a matrix in
/// SU(3). Every real of the code is between -1 and 1.
template <int Reals>
SITE LinkCode<3, Reals, Doubles> compressed(const Matrix<3>& v) {
  const Complex<> det = phase_of(determinant(v));
  const Complex<> c1 = conj(det) * v(0, 0);
  if constexpr (Reals == 12) {
    return {{det, v(1, 1), v(1, 2), v(2, 0), v(1, 0), v(2, 1), v(2, 2)}};
  } else if constexpr (Reals == 10) {
    return {{det, v(1, 1), v(1, 2), v(2, 0), v(1, 0), c1}};
  } else {
    return {{det, v(1, 1), v(1, 2), v(2, 0), {2 * turns_of(phase_of(v(1, 0))), 2 * turns_of(phase_of(c1))}}};
  }
}

template <class P>
SITE Complex<P> from_polar(P modulus2, P half_turns) {
  return square_root(modulus2 > 0 ? modulus2 : P{}) * unit_phase(splat<P>(0.5) * half_turns);
}

template <int N, int Reals, class P>
SITE Matrix<N, P> expanded(const LinkCode<N, Reals, P>& code) {
  if constexpr (Reals == kWholeLink) {
    Matrix<N, P> m;
    UNROLL for (int i = 0; i < N * N; ++i) m(i / N, i % N) = code.at[i];
    return m;
  } else {
    const Complex<P>&a2 = code.at[1], &a3 = code.at[2], &b1 = code.at[3];
    Complex<P> a1 = code.at[4];
    Complex<P> b2, b3;
    if constexpr (Reals == 12) {
      b2 = code.at[5];
      b3 = code.at[6];
    } else {
      const P n = add_real_dot(norm2(a2), a3, a3);
      Complex<P> c1;
      if constexpr (Reals == 10) {
        c1 = code.at[5];
      } else {
        a1 = from_polar(1 - n, code.at[4].re);
        c1 = from_polar(n - norm2(b1), code.at[4].im);
      }
      // At the singular point the link is wrong but finite, and the solver falls back to whole links.
      const P inverse = 1 / (n + splat<P>(1e-30));
      const Complex<P> overlap = conj(a1) * b1;
      b2 = -inverse * fused(overlap, a2, conj(c1 * a3));
      b3 = inverse * fused(-overlap, a3, conj(c1 * a2));
    }
    const Matrix<3, P> rows{{{a1, a2, a3}, {b1, b2, b3}, {}}};
    const ColourVector<3, P> c = cofactors(rows);
    const Complex<P>& det = code.at[0];
    return {{{det * conj(c.at[0]), det * conj(c.at[1]), det * conj(c.at[2])}, {a1, a2, a3}, {b1, b2, b3}}};
  }
}

/// Returns how many complex numbers hold V and B of one term. In 16 bits, and for a CayleyCode, V is in their real
/// parts and B in their imaginary parts. Otherwise B follows V.
constexpr int pair_numbers(int colours, const LinkFormat& format) {
  const bool is_fixed = format.storage == LinkStorage::fixed16;
  if (format.reals == kCayleyLink) return is_fixed ? CayleyWords::kWords : kCayleyLink;
  return (is_fixed ? 1 : 2) * (format.reals == kWholeLink ? colours * colours : format.reals / 2 + 1);
}

template <int N, LinkStorage Storage, int Reals>
inline constexpr int kPairNumbers = pair_numbers(N, {Storage, Reals});

}  // namespace quarry
