// One pass over all links for the Wilson action, S = -(beta / N) sum of Re tr P. The links must be in SU(N).
// Links of one direction and parity share no plaquette, and change at once. Collective.
#pragma once

#include "kernels/gauge/gauge_field.h"

namespace quarry {

/// `update` counts the chain's updates, and with `key` fixes the random numbers. Reunitarises each link.
void heatbath_sweep(GaugeField& u, double beta, std::uint64_t key, std::uint32_t update);

/// Reflects each link in each subgroup, which leaves the action as it was.
void overrelaxation_sweep(GaugeField& u);

/// Makes `hits` proposals for each link, each a rotation of about `step` radians in one SU(2) subgroup, and
/// returns the share that was accepted. Reunitarises each link.
double metropolis_sweep(GaugeField& u, double beta, int hits, double step, std::uint64_t key, std::uint32_t update);

}  // namespace quarry
