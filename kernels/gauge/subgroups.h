// Updates a link within each of its SU(2) subgroups in turn (Cabibbo and Marinari, 1982).
#pragma once

#include "kernels/gauge/matrix.h"

namespace quarry {

/// The matrix [[a, b], [-b*, a*]]: a real multiple of an element of SU(2).
struct Quaternion {
  Complex a, b;
};

SITE Quaternion unit_quaternion() { return {{splat(1), Pack{}}, Complex{}}; }
SITE Quaternion adjoint(const Quaternion& q) { return {conj(q.a), -q.b}; }
SITE Quaternion operator*(Pack factor, const Quaternion& q) { return {factor * q.a, factor * q.b}; }
SITE Quaternion operator*(const Quaternion& p, const Quaternion& q) {
  return {fused(-p.b, conj(q.b), p.a * q.a), fused(p.b, conj(q.a), p.a * q.b)};
}
SITE Pack norm2(const Quaternion& q) { return add_real_dot(norm2(q.a), q.b, q.b); }
SITE Quaternion select(Mask mask, const Quaternion& p, const Quaternion& q) {
  return {select(mask, p.a, q.a), select(mask, p.b, q.b)};
}

/// Below this norm2, a quaternion has no usable direction.
inline constexpr double kVanishing = 1e-200;

template <int N>
SITE void rotate_rows(Matrix<N>& m, int i, int j, const Quaternion& r) {
  UNROLL for (int column = 0; column < N; ++column) {
    const Complex upper = m(i, column);
    const Complex lower = m(j, column);
    m(i, column) = fused(r.b, lower, r.a * upper);
    m(j, column) = fused(-conj(r.b), upper, conj(r.a) * lower);
  }
}

/// Turns the link to r link in each subgroup, where r = choose(w, subgroup), and w is such that
/// Re tr(r link staples†) = Re (r w).a + a constant.
template <int N, class Choose>
SITE void rotate_in_subgroups(Matrix<N>& link, const Matrix<N>& staples, const Choose& choose) {
  Matrix<N> loops = link * adjoint(staples);
  UNROLL_ON_GPU for (int j = 1; j < N; ++j) {
    UNROLL_ON_GPU for (int i = 0; i < j; ++i) {
      const Quaternion w{loops(i, i) + conj(loops(j, j)), loops(i, j) - conj(loops(j, i))};
      const Quaternion r = choose(w, j * (j - 1) / 2 + i);
      rotate_rows(link, i, j, r);
      rotate_rows(loops, i, j, r);
    }
  }
}

}  // namespace quarry
