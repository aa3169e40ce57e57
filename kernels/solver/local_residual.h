// The kernels that judge a residual slice by slice and site by site. Fields are on all sites, in double
// precision. Collective.
#pragma once

#include <vector>

#include "kernels/field/linear_algebra.h"

namespace quarry {

/// A smaller squared norm is too near underflow to be refined.
inline constexpr double kLeastNorm2 = 1e-270;

/// |x|^2 as [rhs][t].
std::vector<Numbers> norm2_of_slices(const Field& x, const RhsMask& active);

/// |r| / |x| on each site, but at most 1. A free propagator vanishes on most sites, where this would divide rounding by
/// rounding. So it is 0 where x vanishes beside its neighbours and r is no more than their rounding.
Field site_residuals(const Field& r, const Field& x);

/// Sets r to 0 on every site that is accurate: its slice has no 1 in `inaccurate_slices`, which is [rhs][t], and its
/// entry in `site_residuals` is at most `site_limit`. `site_residuals` may be null.
void clear_accurate_sites(Field& r, const std::vector<int>& inaccurate_slices, const Field* site_residuals,
                          double site_limit, const RhsMask& active);

}  // namespace quarry
