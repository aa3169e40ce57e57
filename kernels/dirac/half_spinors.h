// The spin-projected halos of the Wilson Dslash.
#pragma once

#include "kernels/comm/ghost_kernels.h"
#include "kernels/dirac/spin.h"
#include "kernels/field/stencil.h"

namespace quarry {

/// Reads the two upper spins of (1 ± gamma_mu) psi, one at a time. They are all that a neighbour needs.
template <int N, class P>
struct ReadHalfSpinor {
  using Vector = ComplexArray<N, P>;

  SITE Vector operator()(const PackPart& part, unsigned rhs, unsigned nth_vector) const {
    const SpinMatrix& gamma = gammas[part.offset / 2];
    const unsigned row = nth_vector % 2;
    const unsigned first_spin = nth_vector / 2 * kSpins;
    const int power = gamma.power[row] + ((part.offset % 2 == 0) == adds_forward ? 0 : 2);
    Vector half = field.load(part.from, rhs, first_spin + row);
    const Vector& lower = field.load(part.from, rhs, first_spin + gamma.column[row]);
    UNROLL for (int c = 0; c < N; ++c) half.at[c] = half.at[c] + times_i(power, lower.at[c]);
    return half;
  }

  SITE void prefetch(const PackPart& part, unsigned rhs, unsigned nth_vector) const {
    field.prefetch(part.from, rhs, 2 * nth_vector);
    field.prefetch(part.from, rhs, 2 * nth_vector + 1);
  }

  View<Vector> field;
  bool adds_forward;
  std::array<SpinMatrix, kDirections> gammas{gamma_matrix(0), gamma_matrix(1), gamma_matrix(2), gamma_matrix(3)};
};

/// `forward_sign` is that of gamma_mu for the neighbour ahead.
template <int N, class P>
HaloProjection half_spinors_of(const Field& in, double forward_sign) {
  using Read = ReadHalfSpinor<N, P>;
  return {in.components() / 2, [&in, forward_sign](const GhostFill& fill) {
            fill_ghosts<typename Read::Vector>(fill, Read{view<typename Read::Vector>(in), forward_sign > 0});
          }};
}

}  // namespace quarry
