// The two ways in which run_sweep does its work. Metropolis adds each link's accepted hits to `accepted`.
#pragma once

#include "kernels/field/sums.h"
#include "kernels/gauge/colouring.h"
#include "kernels/gauge/sweep.h"

namespace quarry {

/// Plaquettes that the adjoint term needs one by one.
inline constexpr int kPlaquettesAtLink = 6;

/// Staples and update in one pass over memory: for the Wilson action of SU(2) or SU(3), on sites of one parity.
void update_wilson_links(GaugeField& u, int mu, Sites parity, const Sweep& sweep, const Sums& accepted);

/// `staples` has the weighted sum of the staples and then, with the adjoint term, those of the plaquettes.
void update_links(GaugeField& u, int mu, const Pass& pass, const Field& staples, const Sweep& sweep,
                  const Sums& accepted);

}  // namespace quarry
