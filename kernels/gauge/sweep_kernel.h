// The loop that all sweeps share.
#pragma once

#include "kernels/gauge/colours.h"
#include "kernels/gauge/staples.h"
#include "kernels/gauge/subgroups.h"
#include "kernels/gauge/sweep.h"

namespace quarry {

/// Calls update(link, staples, sites, mu) for every link.
template <int N, class Update>
void sweep(GaugeField& u, const Update& update) {
  constexpr int kBlocks = N == 2 ? 4 : N == 3 ? 3 : 1;
  const auto sites = view(u.lattice());
  for (int mu = 0; mu < kDirections; ++mu) {
    for (const Sites parity : {Sites::even, Sites::odd}) {
      Stencil stencil(u.lattice(), parity);
      const Staples<N> staples(stencil, u, mu);
      const auto links = view<Matrix<N>>(u[mu]);
      stencil.for_each_pack<kBlocks>(
          1, SITE_LAMBDA(unsigned pack, unsigned) {
            const Matrix<N> around = staples.sum(pack);
            Matrix<N> link = links.load(pack);
            update(link, around, sites.index(pack), mu);
            links.store(link, pack);
          });
    }
  }
}

}  // namespace quarry
