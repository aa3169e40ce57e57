// SU(N) and its algebra on packs.
#pragma once

#include <bit>

#include "kernels/gauge/matrix.h"
#include "kernels/lattice/random.h"

namespace quarry {

/// The determinant of rows 0 to Row in the Row + 1 columns that a bit mask names, expanded along its last row.
template <int Row, unsigned Columns, int N>
SITE Complex minor_of(const Matrix<N>& m);

/// The terms of minor_of from `Column` on, added to `sum`. `Negative` is the sign of the next one.
template <int Row, unsigned Columns, int Column, bool Negative, bool First, int N>
SITE Complex add_minor_terms(const Matrix<N>& m, const Complex& sum) {
  if constexpr (Column < 0) {
    return sum;
  } else if constexpr ((Columns >> Column & 1) == 0) {
    return add_minor_terms<Row, Columns, Column - 1, Negative, First>(m, sum);
  } else {
    const Complex entry = Negative ? -m(Row, Column) : m(Row, Column);
    const Complex rest = minor_of < Row - 1, Columns ^ 1U << Column > (m);
    return add_minor_terms<Row, Columns, Column - 1, !Negative, false>(m,
                                                                       First ? entry * rest : fused(entry, rest, sum));
  }
}

template <int Row, unsigned Columns, int N>
SITE Complex minor_of(const Matrix<N>& m) {
  if constexpr (Row == 0) {
    return m(0, std::countr_zero(Columns));
  } else {
    return add_minor_terms<Row, Columns, N - 1, false, true>(m, Complex{});
  }
}

/// Makes the last row the conjugate cofactors, as it is in SU(N).
template <int N, int Column = 0>
SITE void rebuild_last_row(Matrix<N>& m) {
  const Complex cofactor = conj(minor_of < N - 2, ((1U << N) - 1) ^ 1U << Column > (m));
  m(N - 1, Column) = (N - 1 + Column) % 2 == 0 ? cofactor : -cofactor;
  if constexpr (Column + 1 < N) rebuild_last_row<N, Column + 1>(m);
}

/// Into SU(N) by Gram-Schmidt on the rows. The last row is not read.
template <int N>
SITE void reunitarise(Matrix<N>& m) {
  UNROLL for (int i = 0; i < N - 1; ++i) {
    UNROLL for (int earlier = 0; earlier < i; ++earlier) {
      Complex overlap{};
      UNROLL for (int j = 0; j < N; ++j) overlap = fused(m(i, j), conj(m(earlier, j)), overlap);
      UNROLL for (int j = 0; j < N; ++j) m(i, j) = fused(-overlap, m(earlier, j), m(i, j));
    }
    Pack length2{};
    UNROLL for (int j = 0; j < N; ++j) length2 = add_real_dot(length2, m(i, j), m(i, j));
    const Pack factor = 1 / square_root(length2);
    UNROLL for (int j = 0; j < N; ++j) m(i, j) = factor * m(i, j);
  }
  rebuild_last_row(m);
}

/// From the Haar measure.
template <int N>
SITE Matrix<N> random_element(const SiteRandom& random) {
  Matrix<N> m;
  ROLLED for (int i = 0; i < N * (N - 1); ++i) m(i / N, i % N) = random.gaussian(i);
  // Nearly parallel rows lose digits in one pass.
  ROLLED for (int pass = 0; pass < 2; ++pass) reunitarise(m);
  return m;
}

/// (m - m†) / 2, less its trace over N.
template <int N>
SITE Matrix<N> traceless_antihermitian(const Matrix<N>& m) {
  const Pack mean = trace(m).im * (1.0 / N);
  Matrix<N> result;
  UNROLL for (int i = 0; i < N; ++i) {
    result(i, i) = {Pack{}, m(i, i).im - mean};
    UNROLL for (int j = i + 1; j < N; ++j) {
      result(i, j) = splat(0.5) * (m(i, j) - conj(m(j, i)));
      result(j, i) = -conj(result(i, j));
    }
  }
  return result;
}

/// The N^2 - 1 reals of a traceless anti-Hermitian matrix, two to a number: the upper triangle, then the
/// diagonal but for its last entry.
template <int N>
struct Algebra {
  static constexpr int kTriangle = N * (N - 1) / 2;

  Complex at[N * N / 2];

  SITE static Algebra from(const Matrix<N>& m) {
    Algebra packed;
    UNROLL for (int i = 0; i < N; ++i) {
      UNROLL for (int j = i + 1; j < N; ++j) packed.at[j * (j - 1) / 2 + i] = m(i, j);
    }
    UNROLL for (int i = 0; i < N - 1; i += 2) {
      packed.at[kTriangle + i / 2] = {m(i, i).im, i + 2 < N ? m(i + 1, i + 1).im : Pack{}};
    }
    return packed;
  }

  SITE Matrix<N> matrix() const {
    Matrix<N> m;
    Pack last{};
    UNROLL for (int i = 0; i < N - 1; ++i) {
      m(i, i) = {Pack{}, i % 2 == 0 ? at[kTriangle + i / 2].re : at[kTriangle + i / 2].im};
      last -= m(i, i).im;
      UNROLL for (int j = i + 1; j < N; ++j) {
        m(i, j) = at[j * (j - 1) / 2 + i];
        m(j, i) = -conj(m(i, j));
      }
    }
    m(N - 1, N - 1) = {Pack{}, last};
    return m;
  }
};

}  // namespace quarry
