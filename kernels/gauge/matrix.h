// Colour algebra on packs.
#pragma once

#include "kernels/device/complex.h"

namespace quarry {

template <int N, class P = Doubles>
struct Matrix {
  using Pack = P;
  static constexpr int kSize = N;

  Complex<P> at[N][N];

  SITE Complex<P>& operator()(int row, int column) { return at[row][column]; }
  SITE const Complex<P>& operator()(int row, int column) const { return at[row][column]; }
};

/// A matrix read as its adjoint, with no copy. It must not outlive the expression.
template <int N, class P>
struct Adjoint {
  using Pack = P;
  static constexpr int kSize = N;

  const Matrix<N, P>& of;

  SITE Complex<P> operator()(int row, int column) const { return conj(of(column, row)); }
};

template <class T>
concept MatrixLike = T::kSize > 0;

template <MatrixLike M>
using MatrixOf = Matrix<M::kSize, typename M::Pack>;

template <int N, class P>
SITE Adjoint<N, P> adjoint(const Matrix<N, P>& m) {
  return {m};
}

/// The matrix with the entries entry(row, column).
template <int N, class P, class Entry>
SITE Matrix<N, P> matrix_of(const Entry& entry) {
  Matrix<N, P> m;
  OVER_COLOURS for (int i = 0; i < N; ++i) { UNROLL for (int j = 0; j < N; ++j) m(i, j) = entry(i, j); }
  return m;
}

template <int N, class P = Doubles>
SITE Matrix<N, P> identity() {
  Matrix<N, P> m{};
  UNROLL for (int i = 0; i < N; ++i) m(i, i).re = splat<P>(1);
  return m;
}

template <MatrixLike M>
SITE MatrixOf<M> scaled(typename M::Pack factor, const M& m) {
  return matrix_of<M::kSize, typename M::Pack>([&](int i, int j) { return factor * m(i, j); });
}

template <int N, class P>
SITE Matrix<N, P> select(Mask<P> mask, const Matrix<N, P>& a, const Matrix<N, P>& b) {
  return matrix_of<N, P>([&](int i, int j) { return select(mask, a(i, j), b(i, j)); });
}

template <int N, class P>
SITE void operator+=(Matrix<N, P>& sum, const Matrix<N, P>& m) {
  OVER_COLOURS for (int i = 0; i < N; ++i) { UNROLL for (int j = 0; j < N; ++j) sum(i, j) = sum(i, j) + m(i, j); }
}

/// sum += factor m
template <int N, class P, MatrixLike M>
SITE void add_scaled(Matrix<N, P>& sum, P factor, const M& m) {
  OVER_COLOURS for (int i = 0; i < N; ++i) {
    UNROLL for (int j = 0; j < N; ++j) sum(i, j) = fused(factor, m(i, j), sum(i, j));
  }
}

/// Row i of a b. `product` may be a.
template <MatrixLike A, MatrixLike B, int N = A::kSize>
SITE void set_row_of_product(MatrixOf<A>& product, int i, const A& a, const B& b) {
  Complex<typename A::Pack> row[N];
  UNROLL for (int j = 0; j < N; ++j) row[j] = a(i, 0) * b(0, j);
  const auto add_terms = [&](int k) { UNROLL for (int j = 0; j < N; ++j) row[j] = fused(a(i, k), b(k, j), row[j]); };
  if constexpr (N <= 4) {
    UNROLL for (int k = 1; k < N; ++k) add_terms(k);
  } else {
    ROLLED for (int k = 1; k < N; ++k) add_terms(k);
  }
  UNROLL for (int j = 0; j < N; ++j) product(i, j) = row[j];
}

/// The first rows of a b; the others are undefined.
template <int Rows, MatrixLike A, MatrixLike B, int N = A::kSize>
SITE MatrixOf<A> first_rows_of_product(const A& a, const B& b) {
  MatrixOf<A> product;
  OVER_COLOURS for (int i = 0; i < Rows; ++i) set_row_of_product(product, i, a, b);
  return product;
}

template <MatrixLike A, MatrixLike B>
SITE MatrixOf<A> operator*(const A& a, const B& b) {
  return first_rows_of_product<A::kSize>(a, b);
}

template <int N, class P>
SITE Complex<P> trace(const Matrix<N, P>& m) {
  Complex<P> sum = m(0, 0);
  UNROLL for (int i = 1; i < N; ++i) sum = sum + m(i, i);
  return sum;
}

/// tr a b†
template <int N, class P>
SITE Complex<P> trace_with_adjoint(const Matrix<N, P>& a, const Matrix<N, P>& b) {
  Complex<P> sum{};
  OVER_COLOURS for (int i = 0; i < N; ++i) {
    Complex<P> row = a(i, 0) * conj(b(i, 0));
    UNROLL for (int j = 1; j < N; ++j) row = fused(a(i, j), conj(b(i, j)), row);
    sum = sum + row;
  }
  return sum;
}

template <int N, class P = Doubles>
using ColourVector = ComplexArray<N, P>;

/// sum += m v. It calls before(i) just before it uses entry i of v, so that the caller can spread out its prefetches.
template <int N, class P, class Before>
SITE void add_product(ColourVector<N, P>& sum, const Matrix<N, P>& m, const ColourVector<N, P>& v,
                      const Before& before) {
  UNROLL for (int column = 0; column < N; ++column) {
    before(column);
    UNROLL for (int row = 0; row < N; ++row) sum.at[row] = fused(m(row, column), v.at[column], sum.at[row]);
  }
}

template <int N, class P>
SITE void add_product(ColourVector<N, P>& sum, const Matrix<N, P>& m, const ColourVector<N, P>& v) {
  add_product(sum, m, v, [](int) {});
}

/// sum -= m† v
template <int N, class P, class Before>
SITE void subtract_adjoint_product(ColourVector<N, P>& sum, const Matrix<N, P>& m, const ColourVector<N, P>& v,
                                   const Before& before) {
  UNROLL for (int row = 0; row < N; ++row) {
    before(row);
    UNROLL for (int column = 0; column < N; ++column) {
      sum.at[column] = fused(-conj(m(row, column)), v.at[row], sum.at[column]);
    }
  }
}

}  // namespace quarry
