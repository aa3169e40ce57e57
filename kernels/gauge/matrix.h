// Colour algebra on packs.
#pragma once

#include "kernels/target/complex.h"

namespace quarry {

template <int N>
struct Matrix {
  static constexpr int kSize = N;

  Complex at[N][N];

  SITE Complex& operator()(int row, int column) { return at[row][column]; }
  SITE const Complex& operator()(int row, int column) const { return at[row][column]; }
};

/// A matrix read as its adjoint, with no copy. It must not outlive the expression.
template <int N>
struct Adjoint {
  static constexpr int kSize = N;

  const Matrix<N>& of;

  SITE Complex operator()(int row, int column) const { return conj(of(column, row)); }
};

template <class T>
concept MatrixLike = T::kSize > 0;

template <int N>
SITE Adjoint<N> adjoint(const Matrix<N>& m) {
  return {m};
}

template <int N>
SITE Matrix<N> identity() {
  Matrix<N> m{};
  UNROLL for (int i = 0; i < N; ++i) m(i, i).re = splat(1);
  return m;
}

template <MatrixLike M, int N = M::kSize>
SITE Matrix<N> scaled(Pack factor, const M& m) {
  Matrix<N> result;
  UNROLL_ON_GPU for (int i = 0; i < N; ++i) { UNROLL for (int j = 0; j < N; ++j) result(i, j) = factor * m(i, j); }
  return result;
}

template <int N>
SITE void operator+=(Matrix<N>& sum, const Matrix<N>& m) {
  UNROLL_ON_GPU for (int i = 0; i < N; ++i) { UNROLL for (int j = 0; j < N; ++j) sum(i, j) = sum(i, j) + m(i, j); }
}

template <int N>
SITE void operator-=(Matrix<N>& sum, const Matrix<N>& m) {
  UNROLL_ON_GPU for (int i = 0; i < N; ++i) { UNROLL for (int j = 0; j < N; ++j) sum(i, j) = sum(i, j) - m(i, j); }
}

/// The first rows of a b; the others are undefined.
template <int Rows, MatrixLike A, MatrixLike B, int N = A::kSize>
SITE Matrix<N> first_rows_of_product(const A& a, const B& b) {
  Matrix<N> product;
  UNROLL_ON_GPU for (int i = 0; i < Rows; ++i) {
    Complex row[N];
    UNROLL for (int j = 0; j < N; ++j) row[j] = a(i, 0) * b(0, j);
    UNROLL for (int k = 1; k < N; ++k) { UNROLL for (int j = 0; j < N; ++j) row[j] = fused(a(i, k), b(k, j), row[j]); }
    UNROLL for (int j = 0; j < N; ++j) product(i, j) = row[j];
  }
  return product;
}

template <MatrixLike A, MatrixLike B>
SITE Matrix<A::kSize> operator*(const A& a, const B& b) {
  return first_rows_of_product<A::kSize>(a, b);
}

template <int N>
SITE Complex trace(const Matrix<N>& m) {
  Complex sum = m(0, 0);
  UNROLL for (int i = 1; i < N; ++i) sum = sum + m(i, i);
  return sum;
}

/// tr a b†
template <int N>
SITE Complex trace_with_adjoint(const Matrix<N>& a, const Matrix<N>& b) {
  Complex sum{};
  UNROLL for (int i = 0; i < N; ++i) {
    Complex row = a(i, 0) * conj(b(i, 0));
    UNROLL for (int j = 1; j < N; ++j) row = fused(a(i, j), conj(b(i, j)), row);
    sum = sum + row;
  }
  return sum;
}

template <int N>
struct ColourVector {
  Complex at[N];
};

/// sum += m v
template <int N>
SITE void add_product(ColourVector<N>& sum, const Matrix<N>& m, const ColourVector<N>& v) {
  UNROLL for (int column = 0; column < N; ++column) {
    UNROLL for (int row = 0; row < N; ++row) sum.at[row] = fused(m(row, column), v.at[column], sum.at[row]);
  }
}

}  // namespace quarry
