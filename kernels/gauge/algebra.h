// Elements of the Lie algebra: anti-Hermitian matrices, stored as their coordinates in an orthonormal basis, two to a
// complex number. The ordinary dot product of two such fields is then Re tr A B†, and a Fourier transform needs half as
// many numbers.
#pragma once

#include <numbers>

#include "kernels/device/view.h"
#include "kernels/gauge/matrix.h"

namespace quarry {

/// The coordinates are the upper triangle, then the N - 1 traceless diagonal generators, and last the trace, which is 0
/// for SU(N).
template <int N, class P = Doubles>
struct Algebra {
  static constexpr int kTriangle = N * (N - 1) / 2;
  static constexpr int kComponents = (N * N + 1) / 2;

  Complex<P> at[kComponents];

  /// Returns TA(m), the anti-Hermitian part (m - m†) / 2. For SU(N) it is also made traceless.
  SITE static Algebra from(const Matrix<N, P>& m, bool special) {
    Algebra a{};
    P earlier{};
    UNROLL for (int j = 0; j < N; ++j) {
      UNROLL for (int i = 0; i < j; ++i) a.at[j * (j - 1) / 2 + i] = half_root() * (m(i, j) - conj(m(j, i)));
      if (j > 0) a.diagonal(j - 1) = (earlier - splat<P>(j) * m(j, j).im) * inverse_root(j * (j + 1));
      earlier += m(j, j).im;
    }
    a.diagonal(N - 1) = special ? P{} : earlier * inverse_root(N);
    return a;
  }

  SITE Matrix<N, P> matrix() const {
    Algebra a = *this;
    Matrix<N, P> m;
    P later = a.diagonal(N - 1) * inverse_root(N);
    UNROLL for (int j = N - 1; j >= 0; --j) {
      const P share = j > 0 ? a.diagonal(j - 1) * inverse_root(j * (j + 1)) : P{};
      m(j, j) = {P{}, later - splat<P>(j) * share};
      later += share;
      UNROLL for (int i = 0; i < j; ++i) {
        m(i, j) = half_root() * at[j * (j - 1) / 2 + i];
        m(j, i) = -conj(m(i, j));
      }
    }
    return m;
  }

  /// A field of SU(N) may omit the last component, which is then read as 0.
  SITE static Algebra load(const View<Complex<P>>& field, unsigned pack) {
    Algebra a;
    UNROLL for (unsigned c = 0; c < kComponents; ++c) a.at[c] = is_in(field, c) ? field.load(pack, 0, c) : Complex<P>{};
    return a;
  }

  SITE void store(const View<Complex<P>>& field, unsigned pack) const {
    UNROLL for (unsigned c = 0; c < kComponents; ++c) {
      if (is_in(field, c)) field.store(at[c], pack, 0, c);
    }
  }

  SITE friend Algebra operator*(P factor, Algebra a) {
    UNROLL for (Complex<P>& number : a.at) number = factor * number;
    return a;
  }

  SITE friend Algebra operator+(Algebra a, const Algebra& b) {
    UNROLL for (int c = 0; c < kComponents; ++c) a.at[c] = a.at[c] + b.at[c];
    return a;
  }

  /// Re tr a b†
  SITE friend P dot(const Algebra& a, const Algebra& b) {
    P sum{};
    UNROLL for (int c = 0; c < kComponents; ++c) sum = add_real_dot(sum, a.at[c], b.at[c]);
    return sum;
  }

 private:
  SITE P& diagonal(int k) { return k % 2 == 0 ? at[kTriangle + k / 2].re : at[kTriangle + k / 2].im; }
  SITE static P half_root() { return splat<P>(std::numbers::sqrt2 / 2); }
  SITE static P inverse_root(int n) { return splat<P>(1 / std::sqrt(static_cast<double>(n))); }
  SITE static bool is_in(const View<Complex<P>>& field, unsigned c) {
    return c + 1 < kComponents || c < field.components;
  }
};

}  // namespace quarry
