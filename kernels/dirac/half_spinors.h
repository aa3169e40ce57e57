// The spin-projected halos of the Wilson Dslash.
#pragma once

#include "kernels/dirac/spin.h"
#include "kernels/field/stencil.h"

namespace quarry {

/// Gathers the two upper spins of (1 ± gamma_mu) psi. They are all that a neighbour needs, so halos carry only these.
template <class P>
void gather_half_spinors(const Field& in, int n, double forward_sign, const StencilTable& table, unsigned first,
                         unsigned count, const FlatSites& to) {
  const auto field = view<Complex<P>>(in);
  const unsigned* slots = table.sent_slots.as<unsigned>() + first;
  const std::uint8_t* offsets = table.wanting_offsets.as<std::uint8_t>() + first;
  const unsigned slices = in.components() / (kSpins * n);
  const std::array gammas{gamma_matrix(0), gamma_matrix(1), gamma_matrix(2), gamma_matrix(3)};
  for_each_index(
      count, in.rhs_count() * slices, SITE_LAMBDA(unsigned i, unsigned item) {
        const SpinMatrix& gamma = gammas[offsets[i] / 2];
        const int turns = (offsets[i] % 2 == 0) == (forward_sign > 0) ? 0 : 2;
        const auto psi = [&](int spin, int c) {
          const Complex<P>& pack =
              *field.address(slots[i] / kLanes<P>, item / slices, (item % slices * kSpins + spin) * n + c);
          return Complex<P>{splat<P>(lane_of(pack.re, slots[i] % kLanes<P>)),
                            splat<P>(lane_of(pack.im, slots[i] % kLanes<P>))};
        };
        auto* half = static_cast<Number<Scalar<P>>*>(to.data) + i * to.site_stride + item * 2 * n;
        for (int row = 0; row < 2; ++row) {
          for (int c = 0; c < n; ++c) {
            const auto sum = psi(row, c) + times_i(gamma.power[row] + turns, psi(gamma.column[row], c));
            half[row * n + c] = {lane_of(sum.re, 0), lane_of(sum.im, 0)};
          }
        }
      });
}

}  // namespace quarry
