// A matrix is changed within one subgroup at a time (Cabibbo and Marinari, 1982): each SU(2) of two rows and,
// for U(N), the phase of each row.
#pragma once

#include "kernels/gauge/matrix.h"

namespace quarry {

/// The matrix [[a, b], [-b*, a*]]: a real multiple of an element of SU(2). A phase is one with b = 0.
template <class P>
struct Quaternion {
  Complex<P> a, b;

  SITE static Quaternion unit() { return {{splat<P>(1), P{}}, Complex<P>{}}; }

  SITE friend Quaternion adjoint(const Quaternion& q) { return {conj(q.a), -q.b}; }
  SITE friend Quaternion operator*(P factor, const Quaternion& q) { return {factor * q.a, factor * q.b}; }
  SITE friend Quaternion operator*(const Quaternion& p, const Quaternion& q) {
    return {fused(-p.b, conj(q.b), p.a * q.a), fused(p.b, conj(q.a), p.a * q.b)};
  }
  SITE friend P norm2(const Quaternion& q) { return add_real_dot(norm2(q.a), q.b, q.b); }
  SITE friend Quaternion select(Mask<P> mask, const Quaternion& p, const Quaternion& q) {
    return {select(mask, p.a, q.a), select(mask, p.b, q.b)};
  }
};

/// Whether a quaternion with this norm2 has a usable direction.
template <class P>
SITE Mask<P> is_sizeable(P length2) {
  return length2 > splat<P>(kIsDouble<P> ? 1e-200 : 1e-30);
}

template <class P>
SITE Quaternion<P> normalised(const Quaternion<P>& q) {
  const P length2 = norm2(q);
  return select(is_sizeable(length2), (1 / square_root(length2)) * q, Quaternion<P>::unit());
}

struct Subgroup {
  int i, j;
  int index;

  SITE bool is_phase() const { return i == j; }

  /// Returns the w for which Re tr(r m) = Re (r w).a + a constant, for every r in this subgroup.
  template <int N, class P>
  SITE Quaternion<P> project(const Matrix<N, P>& m) const {
    if (is_phase()) return {m(i, i), Complex<P>{}};
    return {m(i, i) + conj(m(j, j)), m(i, j) - conj(m(j, i))};
  }

  /// Returns project(m s†), from only the four entries that it needs.
  template <int N, class P, class Entries>
  SITE Quaternion<P> project_product(const Matrix<N, P>& m, const Entries& s) const {
    const auto entry = [&](int row, int column) INLINED {
      Complex<P> sum = m(row, 0) * conj(s(column, 0));
      UNROLL for (int c = 1; c < N; ++c) sum = fused(m(row, c), conj(s(column, c)), sum);
      return sum;
    };
    if (is_phase()) return {entry(i, i), Complex<P>{}};
    return {entry(i, i) + conj(entry(j, j)), entry(i, j) - conj(entry(j, i))};
  }

  /// tr(r m) - tr m
  template <int N, class P>
  SITE Complex<P> change_of_trace(const Quaternion<P>& r, const Matrix<N, P>& m) const {
    const Complex<P> a{r.a.re - 1, r.a.im};
    if (is_phase()) return a * m(i, i);
    return fused(conj(a), m(j, j), fused(-conj(r.b), m(i, j), fused(r.b, m(j, i), a * m(i, i))));
  }

  /// m = r m
  template <int N, class P>
  SITE void rotate(Matrix<N, P>& m, const Quaternion<P>& r) const {
    UNROLL for (int column = 0; column < N; ++column) {
      const Complex<P> upper = m(i, column);
      const Complex<P> lower = m(j, column);
      m(j, column) = fused(-conj(r.b), upper, conj(r.a) * lower);
      // For a phase this overwrites the line above, as it should.
      m(i, column) = fused(r.b, lower, r.a * upper);
    }
  }
};

template <int N>
SITE int count_subgroups(bool special) {
  return N * (N - 1) / 2 + (special ? 0 : N);
}

/// Calls visit(subgroup) for each subgroup. Unrolling lets a GPU keep small matrices in registers, but makes a copy of
/// the code for each subgroup.
template <int N, bool Unrolled, class Visit>
SITE void for_each_subgroup(bool special, const Visit& visit) {
  const auto visit_pair = [&](int i, int j) {
    if (i < j || (i == j && !special)) visit(Subgroup{i, j, i < j ? j * (j - 1) / 2 + i : N * (N - 1) / 2 + i});
  };
  if constexpr (Unrolled) {
    OVER_COLOURS for (int j = 0; j < N; ++j) { OVER_COLOURS for (int i = 0; i < N; ++i) visit_pair(i, j); }
  } else {
    ROLLED for (int j = 0; j < N; ++j) { ROLLED for (int i = 0; i <= j; ++i) visit_pair(i, j); }
  }
}

}  // namespace quarry
