// The Wilson Dslash:
//   (H psi)(x) = sum over mu of (1 - gamma_mu) U_mu(x) psi(x + mu) + (1 + gamma_mu) U_mu(x - mu)† psi(x - mu).
// It acts on each slice of the fifth dimension separately. Collective.
#pragma once

#include "kernels/dirac/dslash_links.h"
#include "kernels/dirac/fifth_dimension.h"
#include "kernels/gauge/gauge_field.h"

namespace quarry {

DslashLinks wilson_links(const GaugeField& u, const Coordinate& boundary);

void wilson_dslash(const DslashLinks& links, Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue = {});

/// Applies the Dslash and then `after` in one kernel, while a site's slices are still in the cache. `dagger` applies to
/// both. epilogue.out_scale must be 0.
void wilson_dslash(const DslashLinks& links, const FifthOperator& after, Dagger dagger, Field& out, const Field& in,
                   const Epilogue& epilogue);

/// Returns the flops for each output site and slice.
inline double wilson_dslash_flops(int colours) { return 128.0 * colours * colours + 56 * colours; }

}  // namespace quarry
