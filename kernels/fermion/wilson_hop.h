// (H psi)(x) = sum over mu of (1 - gamma_mu) U_mu(x) psi(x + mu) + (1 + gamma_mu) U_mu(x - mu)† psi(x - mu),
// on each slice of the fifth dimension. Collective.
#pragma once

#include "kernels/fermion/fifth_dimension.h"
#include "kernels/gauge/gauge_field.h"

namespace quarry {

Hop wilson_links(const GaugeField& u, const Coordinate& boundary);

void apply_wilson_hop(const Hop& links, Dagger dagger, Field& out, const Field& in, const Mix& mix = {});

/// The hop and then `after`, both or neither daggered, while a site's slices are still in the cache. mix.keep is 0.
void apply_wilson_hop(const Hop& links, const FifthOperator& after, Dagger dagger, Field& out, const Field& in,
                      const Mix& mix);

/// For each site and slice written.
inline double wilson_hop_flops(int colours) { return 128.0 * colours * colours + 56 * colours; }

}  // namespace quarry
